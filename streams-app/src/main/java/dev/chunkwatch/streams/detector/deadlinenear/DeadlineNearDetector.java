package dev.chunkwatch.streams.detector.deadlinenear;

import dev.chunkwatch.avro.DeadlineNear;
import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Flushed;
import dev.chunkwatch.streams.projection.Signal.Unflushed;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import dev.chunkwatch.streams.projection.node.NodePauses;
import java.time.Duration;
import java.util.List;

/** The wall-time limit is close, and a file holds unflushed data. The job tells its targets. */
public final class DeadlineNearDetector implements Rule {
  static final String KIND = "deadline-near";
  public static final Setting<Duration> WITHIN = Setting.duration(KIND + ".within", "5m");

  /** Every job holds unflushed data between a write and its flush, so it must have lain a while. */
  private static final Duration FIRST_AGE = Duration.ofSeconds(1);

  /** After one warning a job that does flush is not warned at each of its intervals. */
  private static final Duration LATER_AGE = Duration.ofSeconds(30);

  /** Time for the job to tell its targets of the limit that a pause has moved. */
  private static final Duration AFTER_A_PAUSE = Duration.ofSeconds(5);

  /** By run, under a job's key and under a target's. */
  private static final Table<Limit> LIMITS = new Table<>("deadline", Limit.class);

  /** {@code told} is whether the run's targets, or under a target's key the user, have been. */
  record Limit(long clock, boolean told) {}

  @Override
  public List<Setting<?>> settings() {
    return List.of(WITHIN);
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    job.onEvent(RunStart.class, DeadlineNearDetector::start);
    job.onEvent(RunEnd.class, (step, act) -> step.rows().remove(LIMITS, act.writer().getRun()));
    job.onEvent(Touch.class, DeadlineNearDetector::touch);
    job.on(NodePause.class, DeadlineNearDetector::postpone);
    job.onTimer(KIND, DeadlineNearDetector::tellTargets);

    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(DeadlineNear.class, DeadlineNearDetector::noteLimit);
    target.on(Unflushed.class, (step, unflushed) -> check(step, unflushed.session()));
    target.on(NodePause.class, (step, pause) -> step.wakeIn(KIND, Duration.ZERO));
    target.onTimer(KIND, step -> WriteSession.all(step).forEach(session -> check(step, session)));
    target.on(Flushed.class, (step, flushed) -> resolve(step, flushed.session()));
    target.on(Finished.class, (step, finished) -> resolve(step, finished.session()));
    // What it warned of has happened, and has its own alert.
    target.on(Abandoned.class, (step, abandoned) -> resolve(step, abandoned.session()));
  }

  private static void start(RuleContext step, WriterEvent<RunStart> act) {
    Long millis = act.body().getDeadlineMillis();
    if (millis != null) {
      step.rows().put(LIMITS, act.writer().getRun(), new Limit(act.clock() + millis, false));
      tellTargets(step);
    }
  }

  /** A scheduler does not count the time for which a job was suspended. */
  private static void postpone(RuleContext step, NodePause pause) {
    if (pause.getMillis() == 0) {
      return;
    }
    for (TrackedJob.Run run : step.rows().all(TrackedJob.RUNS).values()) {
      String id = run.writer().getRun();
      Limit limit = step.rows().get(LIMITS, id);
      if (limit != null && run.writer().getNode().equals(pause.getNode())) {
        long later = limit.clock() + pause.getMillis();
        step.rows().put(LIMITS, id, new Limit(later, limit.told()));
        if (limit.told()) {
          TrackedJob.tellTargets(step, id, new DeadlineNear(id, later - step.now()));
        }
      }
    }
  }

  private static void tellTargets(RuleContext step) {
    step.rows()
        .all(LIMITS)
        .forEach(
            (run, limit) -> {
              if (!limit.told() && isNear(step, limit)) {
                step.rows().put(LIMITS, run, new Limit(limit.clock(), true));
                TrackedJob.tellTargets(
                    step, run, new DeadlineNear(run, limit.clock() - step.now()));
              }
            });
  }

  private static boolean isNear(RuleContext step, Limit limit) {
    return step.hasPassed(Duration.ZERO, limit.clock() - step.setting(WITHIN).toMillis(), KIND);
  }

  private static void touch(RuleContext step, WriterEvent<Touch> act) {
    String run = act.writer().getRun();
    Limit limit = step.rows().get(LIMITS, run);
    if (limit != null && limit.told() && act.body().getWriting()) {
      step.tell(
          Key.parse(act.body().getTarget()), new DeadlineNear(run, limit.clock() - step.now()));
    }
  }

  private static void noteLimit(RuleContext step, DeadlineNear near) {
    Limit known = step.rows().get(LIMITS, near.getRun());
    long clock = step.now() + near.getMillisLeft();
    if (known == null || clock > known.clock()) {
      step.rows().put(LIMITS, near.getRun(), new Limit(clock, known != null && known.told()));
      WriteSession.all(step).forEach(session -> check(step, session));
    }
  }

  private static void check(RuleContext step, WriteSession session) {
    String run = session.writer.getRun();
    Limit limit = step.rows().get(LIMITS, run);
    if (limit == null
        || session.unflushed == 0
        || session.dropped
        || session.lost
        || step.alerts().isFiring(KIND, run)
        // A record's targets are told at once, as the job's word would come after all their events.
        || !isNear(step, limit)
        || !step.hasPassed(limit.told() ? LATER_AGE : FIRST_AGE, session.unflushedSince, KIND)
        || !NodePauses.isSteady(step, session.writer, AFTER_A_PAUSE, KIND)) {
      return;
    }
    step.rows().put(LIMITS, run, new Limit(limit.clock(), true));
    Duration left = Duration.ofMillis(Math.max(0, limit.clock() - step.now()));
    AlertDraft notice =
        AlertDraft.of(Severity.WARNING)
            .about(session.writer)
            .summary(
                "The job reaches its time limit in %s, and this file holds %s that no flush has made reachable."
                    .formatted(Units.duration(left), Units.bytes(session.unflushed)))
            .advice(
                "Have the job flush or close its files now, or ask for more time; a file that is open at the kill may be unreadable.")
            .evidence("seconds_left", left.toSeconds())
            .evidence("unflushed_bytes", session.unflushed);
    step.alerts().raise(KIND, run, Long.toString(step.offset()), notice);
  }

  private static void resolve(RuleContext step, WriteSession session) {
    step.alerts().resolve(KIND, session.writer.getRun());
  }
}
