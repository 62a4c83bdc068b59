package dev.chunkwatch.streams.detector.capturegap;

import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.LostBatch;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Events were dropped, so the absence of alerts proves nothing. They stay lost, so the alert
 * resolves only when a later run has done the same work again with no gap.
 */
final class DroppedEvents {
  /** How many earlier gaps one run can resolve. */
  private static final int MAX_EARLIER = 10_000;

  /** By writer: its count so far, which every report repeats. */
  private static final PrivateTable<Long> BY_WRITER = new PrivateTable<>("dropped", Long.class);

  /** By run. */
  private static final PrivateTable<Total> TOTALS =
      new PrivateTable<>("dropped-total", Total.class);

  /** By run: the runs of its task that had a gap and had ended before it began. */
  private static final PrivateTable<Earlier> EARLIER =
      new PrivateTable<>("gaps-before", Earlier.class);

  record Earlier(List<String> runs) {}

  static final class Total {
    @Nullable String task;
    long count;
    int writers;
    long shown;
  }

  private DroppedEvents() {}

  static void register(Reactions<DetectorContext> reactions) {
    // Each of the writer's targets hears of a Drop too, but it is one alert, about the job.
    reactions
        .of(Key.Kind.JOB)
        .onEvent(Drop.class, (context, event) -> count(context, event.writer(), event.body()));
    reactions
        .of(Key.Kind.TARGET)
        .on(LostBatch.class, (context, gap) -> count(context, gap.writer(), gap.drop()));
    reactions
        .of(Key.Kind.TARGET)
        .on(Signal.Replaced.class, (context, replaced) -> replaced(context));
    reactions.of(Key.Kind.TARGET).follow(TOTALS);
    reactions
        .of(Key.Kind.JOB)
        .on(Signal.RunStarting.class, (context, starting) -> startRun(context, starting.run()));
    reactions.of(Key.Kind.JOB).onEvent(RunEnd.class, DroppedEvents::endRun);
  }

  /** Resolves other runs' gaps when the target is replaced: the bytes they concern are gone. */
  private static void replaced(DetectorContext context) {
    Writer writer = TrackedTarget.of(context).lastWriter();
    if (writer != null && context.alerts().isAnyFiring()) {
      context.rows().all(TOTALS).keySet().stream()
          .filter(run -> !run.equals(writer.getRun()))
          .forEach(run -> resolve(context, run, "The target was written anew."));
    }
  }

  private static void startRun(DetectorContext context, Writer run) {
    if (context.alerts().isAnyFiring()) {
      List<String> earlier =
          context.rows().all(TOTALS).entrySet().stream()
              .filter(gap -> Objects.equals(gap.getValue().task, run.getTask()))
              .map(Map.Entry::getKey)
              .filter(other -> context.rows().get(TrackedJob.RUNS, other) == null)
              .limit(MAX_EARLIER)
              .toList();
      context.rows().put(EARLIER, run.getRun(), new Earlier(earlier));
    }
  }

  /**
   * Resolves earlier gaps, except of runs whose output still stands. The next step of a pipeline
   * has the job's name too, but redoes nothing.
   */
  private static void endRun(DetectorContext context, WriterEvent<RunEnd> event) {
    String run = event.writer().getRun();
    Earlier earlier = context.rows().get(EARLIER, run);
    context.rows().remove(EARLIER, run);
    if (earlier != null
        && Integer.valueOf(0).equals(event.body().getStatus())
        && !happenedIn(context, event.writer())
        && !UnwatchedWork.happenedAround(context, event.writer())) {
      Set<String> authors = authors(context);
      earlier.runs().stream()
          .filter(other -> !authors.contains(other))
          .forEach(
              other ->
                  resolve(context, other, "A later run has done the work again, with no gap."));
    }
  }

  static boolean happenedIn(DetectorContext context, Writer run) {
    return context.rows().get(TOTALS, run.getRun()) != null;
  }

  /** The runs whose work still stands. */
  static Set<String> authors(DetectorContext context) {
    Set<String> authors = new HashSet<>();
    context
        .rows()
        .all(TrackedJob.MEMBERS)
        .values()
        .forEach(member -> authors.add(member.writtenIn()));
    return authors;
  }

  private static void resolve(DetectorContext context, String run, String reason) {
    context.alerts().resolve(run, reason);
    context.rows().remove(TOTALS, run);
  }

  private static void count(DetectorContext context, Writer writer, Drop drop) {
    long before = Objects.requireNonNullElse(context.rows().get(BY_WRITER, writer.getId()), 0L);
    if (drop.getCount() <= before) {
      return;
    }
    context.rows().put(BY_WRITER, writer.getId(), drop.getCount());
    Total total = context.rows().edit(TOTALS, writer.getRun(), Total::new);
    total.task = writer.getTask();
    total.count += drop.getCount() - before;
    total.writers += before == 0 ? 1 : 0;
    // Each update notifies subscribers, so the figure is updated only when it has doubled.
    if (total.count < 2 * total.shown) {
      return;
    }
    total.shown = total.count;
    AlertDraft draft =
        AlertDraft.of(Severity.WARNING)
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
    context.alerts().raise(writer.getRun(), writer.getId(), draft);
  }
}
