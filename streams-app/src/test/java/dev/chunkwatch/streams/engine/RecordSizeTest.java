package dev.chunkwatch.streams.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class RecordSizeTest {
  private static final Key KEY = Key.job("a");
  private static final Table<String> ROWS = new Table<>("t", String.class);
  private static final String HUGE = "x".repeat(1 << 20);

  private final MemoryStore store = new MemoryStore();
  private Consumer<ProjectionContext> action = step -> {};
  private final Engine engine = new Engine(List.of((Projection) this::register), store);
  private long seconds;

  @Test
  void aRowOrAnOutputThatIsTooLargeChangesNothing() {
    assertThatThrownBy(() -> apply(step -> step.rows().put(ROWS, "z", HUGE)))
        .hasMessageContaining("a row of state");
    assertThatThrownBy(() -> apply(step -> step.tell(KEY, new Revalidate(HUGE, null, null))))
        .hasMessageContaining("a fact");
    engine.flush();
    assertThat(store.keys()).isEmpty();

    apply(step -> step.rows().put(ROWS, "z", "x".repeat(1_000_000)));
    assertThat(stored()).containsOnlyKeys("before", "z");
  }

  @Test
  void aTimerThatMakesOneIsADeadLetterAndCanBeSetAgain() {
    apply(step -> step.wakeIn("timer", Duration.ZERO));
    action = step -> step.rows().put(ROWS, "z", HUGE);
    assertThat(tick()).singleElement().isInstanceOf(EngineOutput.DeadLetter.class);
    assertThat(stored()).containsOnlyKeys("before");

    apply(step -> step.wakeIn("timer", Duration.ZERO));
    action = step -> step.rows().put(ROWS, "z", "small");
    assertThat(tick()).isEmpty();
    assertThat(stored()).containsOnlyKeys("before", "timed", "z");
  }

  private Map<String, String> stored() {
    engine.flush();
    return new Rows(store, KEY).all(ROWS);
  }

  private void register(Reactions<ProjectionContext> reactions) {
    reactions.of(Key.Kind.JOB).on(String.class, this::react);
    reactions.of(Key.Kind.JOB).onTimer("timer", step -> react(step, "timed"));
  }

  private void react(ProjectionContext step, String row) {
    step.rows().put(ROWS, row, "small");
    action.accept(step);
  }

  private void apply(Consumer<ProjectionContext> next) {
    action = next;
    engine.apply(KEY, "before", Instant.ofEpochSecond(seconds), 0);
  }

  private List<EngineOutput> tick() {
    Instant now = Instant.ofEpochSecond(++seconds);
    return engine.apply(Key.clock(0), new Tick(now, Map.of(), 0L), now, 0);
  }
}
