package dev.chunkwatch.streams.detector.unflushedswmr;

import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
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

/** A SWMR file holds changes that no flush has made reachable: for too long, or for good. */
public final class UnflushedSwmrDetector implements Rule {
  static final String KIND = "unflushed-swmr";
  static final Setting<Duration> AFTER = Setting.duration(KIND + ".after", "5m");

  /** By session: the bytes that its warning shows. */
  private static final Table<Long> WARNED = new Table<>("unflushed-warned", Long.class);

  @Override
  public List<Setting<?>> settings() {
    return List.of(AFTER);
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Unflushed.class, (step, unflushed) -> check(step, unflushed.session()));
    target.on(NodePause.class, (step, pause) -> step.wakeIn(KIND, Duration.ZERO));
    target.onTimer(KIND, step -> WriteSession.all(step).forEach(session -> check(step, session)));
    target.on(Flushed.class, (step, flushed) -> resolve(step, flushed.session()));
    target.on(Finished.class, (step, finished) -> resolve(step, finished.session()));
    target.on(Abandoned.class, UnflushedSwmrDetector::abandoned);
    target.on(Returned.class, (step, returned) -> returned(step, returned.session()));
    target.follow(WARNED);
    target.on(Repaired.class, (step, mended) -> step.alerts().resolve(KIND));
  }

  /** With events dropped, a flush may be among them. */
  private static boolean isAtRisk(WriteSession session) {
    return session.swmr && session.unflushed > 0 && !session.dropped;
  }

  private static void check(RuleContext step, WriteSession session) {
    Duration after = step.setting(AFTER);
    if (!isAtRisk(session)
        || session.lost
        || !step.hasPassed(after, session.unflushedSince, KIND)
        || !NodePauses.isSteady(step, session.writer, after, KIND)) {
      return;
    }
    step.wakeIn(KIND, after);
    Long warned = step.rows().get(WARNED, session.id);
    // Subscribers hear of every change, so the figure is renewed only when it has doubled.
    if (warned == null || session.unflushed >= 2 * warned) {
      step.rows().put(WARNED, session.id, session.unflushed);
      raise(
          step,
          session,
          AlertDraft.of(Severity.WARNING)
              .summary(
                  "%s written over the last %s would be lost if the writer died now; %s."
                      .formatted(
                          Units.bytes(session.unflushed),
                          Units.duration(step.since(session.unflushedSince)),
                          lastFlush(session)))
              .advice(
                  "Have the job flush regularly: dataset.flush() in h5py, H5Dflush or H5Fflush in C."));
    }
  }

  private static void abandoned(RuleContext step, Abandoned abandoned) {
    WriteSession session = abandoned.session();
    step.rows().remove(WARNED, session.id);
    if (!isAtRisk(session)) {
      // A warning may date from before events were dropped.
      resolve(step, session);
      return;
    }
    raise(
        step,
        session,
        AlertDraft.of(Severity.CRITICAL)
            .partOfIncident(AlertPhrases.JOB_DEATH)
            .summary(
                "The writer %s with %s that no flush had made reachable; %s."
                    .formatted(
                        abandoned.ending().phrase(),
                        Units.bytes(session.unflushed),
                        lastFlush(session)))
            .advice(
                "Do not run plain `h5clear -s`, which cuts the unflushed chunks off: get them back with `%s`, and next time flush regularly or pass --guard to run."
                    .formatted(Shell.salvage(step.key().path()))));
  }

  private static void returned(RuleContext step, WriteSession session) {
    resolve(step, session);
    step.wakeIn(KIND, Duration.ZERO);
  }

  private static void resolve(RuleContext step, WriteSession session) {
    if (session.swmr) {
      step.alerts().resolve(KIND, session.id);
      step.rows().remove(WARNED, session.id);
    }
  }

  private static void raise(RuleContext step, WriteSession session, AlertDraft notice) {
    notice
        .about(session.writer)
        .evidence("unflushed_bytes", session.unflushed)
        .evidence("last_flush", session.lastFlush);
    step.alerts().raise(KIND, session.id, session.flushes + "@" + step.offset(), notice);
  }

  private static String lastFlush(WriteSession session) {
    return session.lastFlush == null
        ? "none of its data was ever flushed"
        : "the last flush was at " + session.lastFlush;
  }
}
