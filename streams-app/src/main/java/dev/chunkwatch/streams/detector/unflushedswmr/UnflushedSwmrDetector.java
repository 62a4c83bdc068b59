package dev.chunkwatch.streams.detector.unflushedswmr;

import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.ShippingDelay;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Flushed;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.Signal.Returned;
import dev.chunkwatch.streams.projection.Signal.Unflushed;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.node.NodePauses;
import java.time.Duration;
import java.util.List;

/**
 * A SWMR file holds changes that no flush has made reachable: for too long, or because its writer
 * died.
 */
public final class UnflushedSwmrDetector implements Detector {
  private static final String TIMER = "unflushed-swmr";
  static final Setting<Duration> AFTER = Setting.duration("unflushed-swmr.after", "5m");

  /** By session: the bytes that its warning shows. */
  private static final PrivateTable<Long> WARNED =
      new PrivateTable<>("unflushed-warned", Long.class);

  @Override
  public AlertKind kind() {
    return AlertKind.UNFLUSHED_SWMR;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(AFTER);
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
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
    target.on(Abandoned.class, UnflushedSwmrDetector::abandoned);
    target.on(Returned.class, (context, returned) -> returned(context, returned.session()));
    target.follow(WARNED);
    target.on(Repaired.class, (context, repaired) -> context.alerts().resolveAll(Repaired.REASON));
  }

  /** With events dropped, a flush may be among them. */
  private static boolean isAtRisk(WriteSession session) {
    return session.swmr() && session.unflushed() > 0 && !session.dropped();
  }

  private static void check(DetectorContext context, WriteSession session) {
    Duration after = context.setting(AFTER);
    if (!isAtRisk(session)
        || session.lost()
        // The agent may hold a flush that came in time.
        || !context.hasPassed(after.plus(ShippingDelay.HOLD), session.unflushedSince(), TIMER)
        || !NodePauses.isSteady(context, session.writer, after, TIMER)) {
      return;
    }
    context.wakeIn(TIMER, after);
    Long warned = context.rows().get(WARNED, session.id);
    // Each update notifies subscribers, so the figure is updated only when it has doubled.
    if (warned == null || session.unflushed() >= 2 * warned) {
      context.rows().put(WARNED, session.id, session.unflushed());
      raise(
          context,
          session,
          AlertDraft.of(Severity.WARNING)
              .summary(
                  "%s written over the last %s would be lost if the writer died now; %s."
                      .formatted(
                          Units.bytes(session.unflushed()),
                          Units.duration(context.since(session.unflushedSince())),
                          lastFlush(session)))
              .advice(
                  "Have the job flush regularly: dataset.flush() in h5py, H5Dflush or H5Fflush in C."));
    }
  }

  private static void abandoned(DetectorContext context, Abandoned abandoned) {
    WriteSession session = abandoned.session();
    context.rows().remove(WARNED, session.id);
    if (!isAtRisk(session)) {
      // A warning may date from before events were dropped.
      context
          .alerts()
          .supersede(
              session.id::equals, "The writer has ended, and what it had flushed is not known.");
      return;
    }
    raise(
        context,
        session,
        AlertDraft.of(Severity.CRITICAL)
            .partOfIncident(Incident.JOB_DEATH)
            .summary(
                "The writer %s with %s that no flush had made reachable; %s."
                    .formatted(
                        abandoned.ending().phrase(),
                        Units.bytes(session.unflushed()),
                        lastFlush(session)))
            .advice(
                "Do not run plain `h5clear -s`, which cuts the unflushed chunks off: get them back with `%s`, and next time flush regularly%s."
                    .formatted(
                        Shell.salvage(context.key().path()),
                        session.protection() == null ? " or pass --guard to run" : "")));
  }

  private static void returned(DetectorContext context, WriteSession session) {
    resolve(context, session, "The node is back, with the writer alive.");
    context.wakeIn(TIMER, Duration.ZERO);
  }

  private static void resolve(DetectorContext context, WriteSession session, String reason) {
    if (session.swmr()) {
      context.alerts().resolveHarmless(session.id, reason);
      context.rows().remove(WARNED, session.id);
    }
  }

  private static void raise(DetectorContext context, WriteSession session, AlertDraft draft) {
    draft
        .about(session.writer)
        .atRisk(session.unflushed())
        .evidence("unflushed_bytes", session.unflushed())
        .evidence("last_flush", session.lastFlush());
    context.alerts().raise(session.id, session.flushes() + "@" + context.offset(), draft);
  }

  private static String lastFlush(WriteSession session) {
    return session.lastFlush() == null
        ? "none of its data was ever flushed"
        : "the last flush was at " + session.lastFlush();
  }
}
