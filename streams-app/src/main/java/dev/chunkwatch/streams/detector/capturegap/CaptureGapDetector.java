package dev.chunkwatch.streams.detector.capturegap;

import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.LostBatch;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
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
 * Events were dropped, so that silence proves nothing. They stay lost, so it resolves only once a
 * later run has done the same work again, in full view.
 */
public final class CaptureGapDetector implements Rule {
  public static final String KIND = "capture-gap";

  /** How many earlier gaps one run can resolve. */
  private static final int MAX_EARLIER = 10_000;

  /** By writer: its count so far, which every report repeats. */
  private static final Table<Long> BY_WRITER = new Table<>("dropped", Long.class);

  /** By run. */
  private static final Table<Total> TOTALS = new Table<>("dropped-total", Total.class);

  /** By run: the runs of its task that had a gap and had ended before it began. */
  private static final Table<Earlier> EARLIER = new Table<>("gaps-before", Earlier.class);

  record Earlier(List<String> runs) {}

  static final class Total {
    @Nullable String task;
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
        .on(LostBatch.class, (step, gap) -> count(step, gap.writer(), gap.drop()));
    reactions.of(Key.Kind.TARGET).on(Signal.Replaced.class, (step, renewed) -> renew(step));
    reactions.of(Key.Kind.TARGET).follow(TOTALS);
    reactions.of(Key.Kind.JOB).onEvent(RunStart.class, (step, act) -> startRun(step, act.writer()));
    reactions.of(Key.Kind.JOB).onEvent(RunEnd.class, CaptureGapDetector::endRun);
  }

  /** What was missed is about bytes that are gone. */
  private static void renew(RuleContext step) {
    Writer writer = TrackedTarget.of(step).lastWriter;
    if (writer != null && step.alerts().isFiring(KIND)) {
      step.rows().all(TOTALS).keySet().stream()
          .filter(run -> !run.equals(writer.getRun()))
          .forEach(run -> resolve(step, run));
    }
  }

  private static void startRun(RuleContext step, Writer run) {
    if (step.alerts().isFiring(KIND)) {
      List<String> earlier =
          step.rows().all(TOTALS).entrySet().stream()
              .filter(gap -> Objects.equals(gap.getValue().task, run.getTask()))
              .map(Map.Entry::getKey)
              .filter(other -> step.rows().get(TrackedJob.RUNS, other) == null)
              .limit(MAX_EARLIER)
              .toList();
      step.rows().put(EARLIER, run.getRun(), new Earlier(earlier));
    }
  }

  /**
   * The next step of a pipeline has the job's name too, but leaves the first one's output as is.
   */
  private static void endRun(RuleContext step, WriterEvent<RunEnd> act) {
    String run = act.writer().getRun();
    Earlier earlier = step.rows().get(EARLIER, run);
    step.rows().remove(EARLIER, run);
    if (earlier != null
        && Integer.valueOf(0).equals(act.body().getStatus())
        && !happenedIn(step, act.writer())
        && !UnwatchedWork.happenedAround(step, act.writer())) {
      Set<String> authors = authors(step);
      earlier.runs().stream()
          .filter(other -> !authors.contains(other))
          .forEach(other -> resolve(step, other));
    }
  }

  static boolean happenedIn(RuleContext step, Writer run) {
    return step.rows().get(TOTALS, run.getRun()) != null;
  }

  /** The runs whose work still stands. */
  static Set<String> authors(RuleContext step) {
    Set<String> authors = new HashSet<>();
    step.rows().all(TrackedJob.MEMBERS).values().forEach(member -> authors.add(member.writtenIn()));
    return authors;
  }

  private static void resolve(RuleContext step, String run) {
    step.alerts().resolve(KIND, run);
    step.rows().remove(TOTALS, run);
  }

  private static void count(RuleContext step, Writer writer, Drop drop) {
    long before = Objects.requireNonNullElse(step.rows().get(BY_WRITER, writer.getId()), 0L);
    if (drop.getCount() <= before) {
      return;
    }
    step.rows().put(BY_WRITER, writer.getId(), drop.getCount());
    Total total = step.rows().edit(TOTALS, writer.getRun(), Total::new);
    total.task = writer.getTask();
    total.count += drop.getCount() - before;
    total.writers += before == 0 ? 1 : 0;
    // Subscribers hear of every change, so the figure is renewed only when it has doubled.
    if (total.count < 2 * total.shown) {
      return;
    }
    total.shown = total.count;
    AlertDraft notice =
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
    step.alerts().raise(KIND, writer.getRun(), writer.getId(), notice);
  }
}
