package dev.chunkwatch.streams.detector.deadlinenear;

import dev.chunkwatch.avro.DeadlineNear;
import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.ShippingDelay;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.FlushAdvice;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Flushed;
import dev.chunkwatch.streams.projection.Signal.Unflushed;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.job.RecentRuns;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import dev.chunkwatch.streams.projection.node.NodePauses;
import java.time.Duration;
import java.util.List;

/** The wall-time limit is close, and a file holds unflushed data. The job tells its targets. */
public final class DeadlineNearDetector implements Detector {
  private static final String TIMER = "deadline-near";
  public static final Setting<Duration> WITHIN = Setting.duration("deadline-near.within", "5m");

  /**
   * Every job holds unflushed data between a write and its flush, and its agent holds the flush, so
   * the data must be this old.
   */
  private static final Duration FIRST_AGE = ShippingDelay.HOLD.plusSeconds(1);

  /** After one warning a job that does flush is not warned at each of its intervals. */
  private static final Duration LATER_AGE = Duration.ofSeconds(30);

  /** Time for the job to tell its targets of the limit that a pause has moved. */
  private static final Duration AFTER_A_PAUSE = Duration.ofSeconds(5);

  /** By run, under a job's key and under a target's. */
  private static final PrivateTable<Limit> LIMITS = new PrivateTable<>("deadline", Limit.class);

  /** {@code told} is whether the run's targets, or under a target's key the user, have been. */
  record Limit(long clock, boolean told) {}

  @Override
  public AlertKind kind() {
    return AlertKind.DEADLINE_NEAR;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(WITHIN);
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.onEvent(RunStart.class, DeadlineNearDetector::start);
    job.onEvent(
        RunEnd.class, (context, event) -> context.rows().remove(LIMITS, event.writer().getRun()));
    job.onEvent(Touch.class, DeadlineNearDetector::touch);
    job.on(NodePause.class, DeadlineNearDetector::postpone);
    job.onTimer(TIMER, DeadlineNearDetector::tellTargets);

    var target = reactions.of(Key.Kind.TARGET);
    target.on(DeadlineNear.class, DeadlineNearDetector::noteLimit);
    target.on(Unflushed.class, (context, unflushed) -> check(context, unflushed.session()));
    target.on(NodePause.class, (context, pause) -> context.wakeIn(TIMER, Duration.ZERO));
    target.onTimer(
        TIMER, context -> WriteSession.all(context).forEach(session -> check(context, session)));
    target.on(
        Flushed.class,
        (context, flushed) -> resolve(context, flushed.session(), "The file was flushed."));
    target.on(
        Finished.class,
        (context, finished) -> resolve(context, finished.session(), "The file was closed."));
    // What it warned of has happened, and has its own alert.
    target.on(Abandoned.class, (context, abandoned) -> supersede(context, abandoned.session()));
  }

  private static void start(DetectorContext context, WriterEvent<RunStart> event) {
    Long millis = event.body().getDeadlineMillis();
    if (millis != null) {
      context.rows().put(LIMITS, event.writer().getRun(), new Limit(event.clock() + millis, false));
      tellTargets(context);
    }
  }

  /** A scheduler does not count the time for which a job was suspended. */
  private static void postpone(DetectorContext context, NodePause pause) {
    if (pause.getMillis() == 0) {
      return;
    }
    for (TrackedJob.Run run : context.rows().all(TrackedJob.RUNS).values()) {
      String id = run.writer().getRun();
      Limit limit = context.rows().get(LIMITS, id);
      if (limit != null && run.writer().getNode().equals(pause.getNode())) {
        long later = limit.clock() + pause.getMillis();
        context.rows().put(LIMITS, id, new Limit(later, limit.told()));
        if (limit.told()) {
          RecentRuns.tellTargets(context, id, new DeadlineNear(id, later - context.now()));
        }
      }
    }
  }

  private static void tellTargets(DetectorContext context) {
    context
        .rows()
        .all(LIMITS)
        .forEach(
            (run, limit) -> {
              if (!limit.told() && isNear(context, limit)) {
                context.rows().put(LIMITS, run, new Limit(limit.clock(), true));
                RecentRuns.tellTargets(
                    context, run, new DeadlineNear(run, limit.clock() - context.now()));
              }
            });
  }

  private static boolean isNear(DetectorContext context, Limit limit) {
    return context.hasPassed(
        Duration.ZERO, limit.clock() - context.setting(WITHIN).toMillis(), TIMER);
  }

  private static void touch(DetectorContext context, WriterEvent<Touch> event) {
    String run = event.writer().getRun();
    Limit limit = context.rows().get(LIMITS, run);
    if (limit != null && limit.told() && event.body().getWriting()) {
      context.tell(
          Key.parse(event.body().getTarget()),
          new DeadlineNear(run, limit.clock() - context.now()));
    }
  }

  private static void noteLimit(DetectorContext context, DeadlineNear near) {
    Limit known = context.rows().get(LIMITS, near.getRun());
    long clock = context.now() + near.getMillisLeft();
    if (known == null || clock > known.clock()) {
      context.rows().put(LIMITS, near.getRun(), new Limit(clock, known != null && known.told()));
      WriteSession.all(context).forEach(session -> check(context, session));
    }
  }

  private static void check(DetectorContext context, WriteSession session) {
    String run = session.writer.getRun();
    Limit limit = context.rows().get(LIMITS, run);
    if (limit == null
        || session.unflushed() == 0
        || session.dropped()
        || session.lost()
        || context.alerts().isFiring(run)
        // A recording's targets are told at once, as a later message from the job would come after
        // all their events.
        || !isNear(context, limit)
        || !context.hasPassed(limit.told() ? LATER_AGE : FIRST_AGE, session.unflushedSince(), TIMER)
        || !NodePauses.isSteady(context, session.writer, AFTER_A_PAUSE, TIMER)) {
      return;
    }
    context.rows().put(LIMITS, run, new Limit(limit.clock(), true));
    Duration left = Duration.ofMillis(Math.max(0, limit.clock() - context.now()));
    AlertDraft draft =
        AlertDraft.of(Severity.WARNING)
            .about(session.writer)
            .atRisk(session.unflushed())
            .summary(
                "The job reaches its time limit in %s, and this file holds %s that no flush has made reachable."
                    .formatted(Units.duration(left), Units.bytes(session.unflushed())))
            .advice(advice(context, session))
            .evidence("seconds_left", left.toSeconds())
            .evidence("unflushed_bytes", session.unflushed());
    context.alerts().raise(run, Long.toString(context.offset()), draft);
  }

  private static String advice(DetectorContext context, WriteSession session) {
    boolean isCommitted =
        session.protection() == Protection.ROLLBACK || session.protection() == Protection.FLUSHES;
    return "Ask for more time, or %s; %s."
        .formatted(
            FlushAdvice.of(context, session).clause("now"),
            isCommitted
                ? "a kill loses only what was written after the last commit"
                : "a file that is open at the kill may be unreadable");
  }

  private static void supersede(DetectorContext context, WriteSession session) {
    context
        .alerts()
        .supersede(
            session.writer.getRun()::equals,
            "The writer ended with the file open, which a critical alert reports.");
  }

  private static void resolve(DetectorContext context, WriteSession session, String reason) {
    context.alerts().resolveHarmless(session.writer.getRun(), reason);
  }
}
