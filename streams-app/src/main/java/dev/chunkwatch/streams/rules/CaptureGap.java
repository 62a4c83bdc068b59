package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.Gap;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import java.util.Objects;

/** Events were dropped, so that silence proves nothing. It never resolves: they stay lost. */
public final class CaptureGap implements Rule {
  public static final String KIND = "capture-gap";

  /** By writer: its count so far, which every report repeats. */
  private static final Table<Long> BY_WRITER = new Table<>("dropped", Long.class);

  /** By run. */
  private static final Table<Total> TOTALS = new Table<>("dropped-total", Total.class);

  static final class Total {
    long count;
    int writers;
    long shown;
  }

  @Override
  public void register(Reactions reactions) {
    // Each of the writer's targets hears of a Drop too, but it is one alert, about the job.
    reactions
        .of(Key.Kind.JOB)
        .onEvent(Drop.class, (step, act) -> count(step, act.writer(), act.body()));
    reactions
        .of(Key.Kind.TARGET)
        .on(Gap.class, (step, gap) -> count(step, gap.writer(), gap.drop()));
  }

  private static void count(Step step, Writer writer, Drop drop) {
    long before = Objects.requireNonNullElse(step.rows().get(BY_WRITER, writer.getId()), 0L);
    if (drop.getCount() <= before) {
      return;
    }
    step.rows().put(BY_WRITER, writer.getId(), drop.getCount());
    Total total = step.rows().edit(TOTALS, writer.getRun(), Total::new);
    total.count += drop.getCount() - before;
    total.writers += before == 0 ? 1 : 0;
    // Subscribers hear of every change, so the figure is renewed only when it has doubled.
    if (total.count < 2 * total.shown) {
      return;
    }
    total.shown = total.count;
    Notice notice =
        Notice.of(Severity.WARNING)
            .about(writer)
            .summary(
                "At least %s of %s went missing, because %s; a fault may have gone unseen."
                    .formatted(
                        Units.count(total.count, "event"),
                        Units.count(total.writers, "writer"),
                        drop.getCause()))
            .advice(
                "Check the job's output with `chunkwatch verify`, and see that the spool has room"
                    + " and its agent can reach Kafka.")
            .evidence("count", total.count)
            .evidence("cause", drop.getCause())
            .evidence("writers", total.writers);
    step.alerts().raise(KIND, writer.getRun(), writer.getId(), notice);
  }
}
