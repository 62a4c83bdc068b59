package dev.chunkwatch.cli.stack.cap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HoldsTest {
  private static final Instant NOW = Instant.parse("2026-06-01T00:00:00Z");
  private static final String TICKS = Key.clock(0).toString();

  private final Survey survey = new Survey();
  private final List<Survey.Span> spans = new ArrayList<>();

  @Test
  void aRunningJobKeepsItsVerdictsButOnlyItsOpenFilesEvents() {
    job("long", true, 50);
    String open = target("open", "long", true, 40);
    String closed = target("closed", "long", false, 40);

    Holds holds = holds();

    assertThat(holds.includes(open, 100, daysAgo(40))).isTrue();
    assertThat(holds.includes(open, 99, daysAgo(41))).as("an earlier file there").isFalse();
    assertThat(holds.includes(closed, 100, daysAgo(40))).isFalse();
    assertThat(holds.includes(TICKS, 500, daysAgo(1))).isTrue();
    assertThat(holds.includes(TICKS, 5, daysAgo(51))).isFalse();
    assertThat(forgotten(1, 0)).isEmpty();
  }

  @Test
  void theOldestAreForgottenFirstAndTheLatestAreSpared() {
    job("old", false, 8);
    String oldest = target("a", "old", false, 9);
    job("new", false, 1);
    target("b", "new", false, 2);

    assertThat(forgotten(0.25, 0)).containsExactly(oldest);
    assertThat(forgotten(1, 0.5)).containsExactly(oldest, "job:old");
    assertThat(holds().starts()).isEmpty();
  }

  @Test
  void whatHasJustEndedIsNotForgotten() {
    job("now", false, 0);
    target("a", "now", false, 0);

    assertThat(forgotten(1, 0)).isEmpty();
  }

  @Test
  void theWaitForACheckDoesNotCountWhileTheStackIsDown() {
    String key = Key.target(null, "/unchecked").toString();
    survey.targets.put(key, new Survey.Target("old", false, false, 0, 100, List.of(), daysAgo(90)));

    assertThat(holds(NOW.minusSeconds(3)).includes(key, 100, daysAgo(90))).isTrue();
    assertThat(holds(daysAgo(1)).starts()).as("no check comes").isEmpty();
  }

  private void job(String id, boolean running, int days) {
    survey.jobs.put(id, new Survey.Job(running, daysAgo(days)));
    spans.add(new Survey.Span(id, Key.job(id).toString(), daysAgo(days), daysAgo(days)));
  }

  private String target(String name, String job, boolean writing, int days) {
    String key = Key.target(null, "/" + name).toString();
    survey.targets.put(
        key, new Survey.Target(job, writing, !writing, 1, 100, List.of(), daysAgo(days)));
    return key;
  }

  private Holds holds() {
    return holds(Instant.EPOCH);
  }

  private Holds holds(Instant checkingSince) {
    return new Holds(
        survey,
        wanted -> spans.stream().filter(it -> wanted.test(it.job(), Key.parse(it.key()))).toList(),
        1,
        checkingSince,
        NOW);
  }

  private List<String> forgotten(double wanted, double spared) {
    return Forgetting.choose(survey, holds(), wanted, spared, NOW).keys().stream()
        .map(Forgetting.Settled::key)
        .toList();
  }

  private static Instant daysAgo(int days) {
    return NOW.minus(Duration.ofDays(days));
  }
}
