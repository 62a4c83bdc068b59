package dev.chunkwatch.streams.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Ticks come only when they are of use, and timers fire as if they came every second. */
class RestTest {
  private static final int HOUR = 3600;
  private static final String TIMEOUT = "time-out";
  private static final String CHORE = "chore";

  private final MemoryStore store = new MemoryStore();
  private final List<Long> ticks = new ArrayList<>();

  /** By the name of a key: the second at which its timer fired. */
  private final Map<String, Long> fired = new HashMap<>();

  private final Projection rule =
      reactions -> {
        var job = reactions.of(Key.Kind.JOB);
        job.on(
            Wait.class,
            (context, wait) -> context.wakeIn(wait.timer(), Duration.ofSeconds(wait.seconds())));
        job.onTimer(TIMEOUT, this::fire);
        job.onTimer(CHORE, this::fire);
        job.declareChore(CHORE);
      };

  private Engine engine;
  private TickSchedule schedule;
  private long second;

  private record Wait(String timer, int seconds) {}

  RestTest() {
    restart();
    pass(100);
    ticks.clear();
  }

  @Test
  void anIdlePartitionGetsOneTickForEachRest() {
    pass(24 * HOUR);

    assertThat(ticks).hasSize(24);
  }

  @Test
  void aTimeoutThatIsSetDuringARestFiresOnTimeAndIsTheEndOfTheTicks() {
    set("a", TIMEOUT, 300);
    pass(1000);

    assertThat(fired.get("a")).isBetween(400L, 401L);
    assertThat(ticks).hasSizeLessThan(40).allMatch(tick -> tick <= 402);
  }

  @Test
  void aChoreTakesOneTick() {
    set("a", CHORE, 600);
    pass(1000);

    assertThat(fired.get("a")).isBetween(700L, 701L);
    assertThat(ticks).containsExactly(fired.get("a"));
  }

  @Test
  void choresShareTicksAfterALongQuiet() {
    for (int job = 0; job < 100; job++) {
      set("job" + job, CHORE, 2 * HOUR + 6 * job);
    }
    pass(3 * HOUR);

    assertThat(fired).hasSize(100);
    assertThat(ticks).hasSizeLessThan(8);
  }

  @Test
  void anOutageDuringARestDoesNotRunOutATimeoutThatWasSetJustBefore() {
    set("a", TIMEOUT, 30);
    second += 600;
    restart();
    pass(100);

    assertThat(fired.get("a")).isBetween(728L, 731L);
    assertThat(store.keys()).noneMatch(key -> key.startsWith("\1held"));
  }

  @Test
  void norOneThatTheMonitorHadNotReadWhenItAnnouncedTheRest() {
    set("a", TIMEOUT, 30);
    apply(Key.clock(0), new Tick(Instant.ofEpochSecond(second), Map.of(), HOUR * 1000L));
    second += 600;
    restart();
    pass(100);

    assertThat(fired.get("a")).isBetween(728L, 731L);
  }

  @Test
  void anOutageNeverUsesUpMoreThanAQuarterOfWhatIsLeftOfATimeout() {
    set("a", TIMEOUT, 400);
    pass(5);
    second += HOUR;
    restart();
    pass(500);

    assertThat(fired.get("a") - 105 - HOUR).isBetween(295L, 396L);
  }

  private void restart() {
    if (engine != null) {
      engine.flush();
    }
    engine = new Engine(List.of(rule), store);
    schedule =
        new TickSchedule(
            engine, Settings.DEFAULTS, Duration.ofSeconds(HOUR), Duration.ofMinutes(5));
  }

  private void set(String job, String timer, int seconds) {
    apply(Key.job(job), new Wait(timer, seconds));
  }

  private void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      if (schedule.dueAt() <= ++second * 1000) {
        ticks.add(second);
        apply(Key.clock(0), schedule.next(second * 1000));
      }
    }
  }

  private void apply(Key key, Object body) {
    engine.apply(key, body, Instant.ofEpochSecond(second), 0);
    schedule.noteRead(body);
  }

  private void fire(ProjectionContext context) {
    fired.put(context.key().name(), second);
  }
}
