package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunReport;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps how each recent run of a job ended and which targets it worked on, and reports that to a
 * {@link Settle} about the run. It must react before {@link JobLifecycle}, which forgets an ended
 * run.
 */
public final class RecentRuns implements Rule {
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
  public void register(Reactions reactions) {
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    job.onEvent(RunEnd.class, RecentRuns::end);
    job.onEvent(
        Touch.class,
        (step, act) ->
            add(step, act.writer().getRun(), act.body().getTarget(), act.body().getWriting()));
    job.onTimer(TIMER, RecentRuns::forgetOld);
    job.on(Signal.Expiring.class, (step, expiring) -> publish(step, null));
  }

  static void add(RuleContext step, String run, String target, boolean written) {
    Boolean known = step.rows().get(TARGETS, run + " " + target);
    if (known == null || (written && !known)) {
      step.rows().put(TARGETS, run + " " + target, written);
    }
  }

  static boolean hasWorkedOn(RuleContext step, String run, String target) {
    return step.rows().get(TARGETS, run + " " + target) != null;
  }

  /** By the target's key: whether the run wrote it. */
  static Map<String, Boolean> targetsOf(RuleContext step, String run) {
    Map<String, Boolean> targets = new LinkedHashMap<>();
    step.rows()
        .all(TARGETS, run + " ")
        .forEach((id, written) -> targets.put(id.substring(run.length() + 1), written));
    return targets;
  }

  static void report(RuleContext step, String settle, String run) {
    Ended ended = step.rows().get(ENDED, run);
    List<String> written =
        targetsOf(step, run).entrySet().stream()
            .filter(Map.Entry::getValue)
            .map(Map.Entry::getKey)
            .toList();
    int from = 0;
    do {
      List<String> part =
          written.subList(from, Math.min(written.size(), from + TARGETS_PER_RECORD));
      publish(
          step,
          ended == null
              ? new RunReport(settle, false, null, null, part)
              : new RunReport(settle, true, ended.status(), ended.task(), part));
      from += TARGETS_PER_RECORD;
    } while (from < written.size());
  }

  private static void end(RuleContext step, WriterEvent<RunEnd> act) {
    String run = act.writer().getRun();
    if (step.rows().get(TrackedJob.RUNS, run) != null) {
      step.rows()
          .put(ENDED, run, new Ended(act.body().getStatus(), act.writer().getTask(), step.now()));
      step.wakeIn(TIMER, KEPT.multipliedBy(2));
    }
  }

  private static void forgetOld(RuleContext step) {
    step.rows()
        .all(ENDED)
        .forEach(
            (run, ended) -> {
              if (step.since(ended.at()).compareTo(KEPT) < 0) {
                step.wakeIn(TIMER, KEPT);
              } else {
                step.rows().remove(ENDED, run);
                step.rows()
                    .all(TARGETS, run + " ")
                    .keySet()
                    .forEach(id -> step.rows().remove(TARGETS, id));
              }
            });
  }

  private static void publish(RuleContext step, @Nullable RunReport report) {
    step.publish(
        new EngineOutput.JobChange(Topics.jobTargetKey(step.key().name(), "run report"), report));
  }
}
