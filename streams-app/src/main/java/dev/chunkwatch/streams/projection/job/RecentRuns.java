package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunReport;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps how each recent run of a job ended and which targets it worked on, for a {@link Settle}
 * about the run. It must react before {@link JobLifecycle}, which forgets an ended run.
 */
public final class RecentRuns implements Projection {
  /** A run asks about itself as it ends, so a job name in daily use need not keep more. */
  private static final Duration KEPT = Duration.ofDays(1);

  private static final String TIMER = "run-reports";
  private static final int TARGETS_PER_RECORD = 100;

  /** By run. */
  private static final Table<Ended> ENDED = new Table<>("run-ended", Ended.class);

  /** By run, a space and the target's key: whether the run wrote it. */
  private static final Table<Boolean> TARGETS = new Table<>("run-target", Boolean.class);

  record Ended(@Nullable Integer status, @Nullable String task, long at) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.onEvent(RunEnd.class, RecentRuns::end);
    job.onEvent(
        Touch.class,
        (context, event) ->
            add(
                context,
                event.writer().getRun(),
                event.body().getTarget(),
                event.body().getWriting()));
    job.onTimer(TIMER, RecentRuns::forgetOld);
    reactions.of(Key.Kind.JOB).declareChore(TIMER);
  }

  static void add(ProjectionContext context, String run, String target, boolean written) {
    Boolean known = context.rows().get(TARGETS, run + " " + target);
    if (known == null || (written && !known)) {
      context.rows().put(TARGETS, run + " " + target, written);
    }
  }

  static boolean hasWorkedOn(ProjectionContext context, String run, String target) {
    return context.rows().get(TARGETS, run + " " + target) != null;
  }

  /** By the target's key: whether the run wrote it. */
  static Map<String, Boolean> targetsOf(RuleContext context, String run) {
    Map<String, Boolean> targets = new LinkedHashMap<>();
    context
        .rows()
        .all(TARGETS, run + " ")
        .forEach((id, written) -> targets.put(id.substring(run.length() + 1), written));
    return targets;
  }

  private static void end(ProjectionContext context, WriterEvent<RunEnd> event) {
    String run = event.writer().getRun();
    if (context.rows().get(TrackedJob.RUNS, run) != null) {
      context
          .rows()
          .put(
              ENDED,
              run,
              new Ended(event.body().getStatus(), event.writer().getTask(), context.now()));
      context.wakeIn(TIMER, KEPT.multipliedBy(2));
    }
  }

  private static void forgetOld(ProjectionContext context) {
    context
        .rows()
        .all(ENDED)
        .forEach(
            (run, ended) -> {
              if (context.since(ended.at()).compareTo(KEPT) < 0) {
                context.wakeIn(TIMER, KEPT);
              } else {
                context.rows().remove(ENDED, run);
                context
                    .rows()
                    .all(TARGETS, run + " ")
                    .keySet()
                    .forEach(id -> context.rows().remove(TARGETS, id));
              }
            });
  }

  /** Tells a fact to each target that a run wrote. */
  public static void tellTargets(RuleContext context, String run, Object fact) {
    writtenBy(context, run).forEach(target -> context.tell(Key.parse(target), fact));
  }

  /** The answer to a Settle about a run, in as many records as its targets need. */
  public static List<RunReport> report(RuleContext context, String settle, String run) {
    Ended ended = context.rows().get(ENDED, run);
    List<String> written = writtenBy(context, run);
    List<RunReport> parts = new ArrayList<>();
    for (int from = 0; from == 0 || from < written.size(); from += TARGETS_PER_RECORD) {
      List<String> part =
          written.subList(from, Math.min(written.size(), from + TARGETS_PER_RECORD));
      parts.add(
          ended == null
              ? new RunReport(settle, false, null, null, part)
              : new RunReport(settle, true, ended.status(), ended.task(), part));
    }
    return parts;
  }

  private static List<String> writtenBy(RuleContext context, String run) {
    return targetsOf(context, run).entrySet().stream()
        .filter(Map.Entry::getValue)
        .map(Map.Entry::getKey)
        .toList();
  }
}
