package dev.chunkwatch.streams.projection.alert;

import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the incident in which a target's damage began. Whoever finds that damage later, by whatever
 * check, adds to this incident and starts no other.
 */
public final class DamageOrigins implements Projection {
  private static final Table<Incident> ORIGIN = new Table<>("damage-origin", Incident.class);

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(
        Signal.Abandoned.class, (context, abandoned) -> blame(context, abandoned.session().writer));
    target.onEvent(WriteFailure.class, (context, event) -> blame(context, event.writer()));
    target.onEvent(DecodeFailure.class, (context, event) -> readFailed(context, event.writer()));
    target.on(Signal.Verified.class, (context, verified) -> checked(context, verified.verdict()));
    target.on(
        Signal.Reviewed.class, (context, reviewed) -> forgetIfSound(context, reviewed.verdict()));
    target.on(Signal.Replaced.class, (context, replaced) -> context.rows().remove(ORIGIN));
    target.follow(ORIGIN);
  }

  /** Null while no damage is known. */
  public static @Nullable Incident of(RuleContext context) {
    return context.rows().get(ORIGIN);
  }

  private static void blame(ProjectionContext context, Writer writer) {
    context.rows().put(ORIGIN, Incident.of(Incident.JOB_DEATH, writer));
  }

  /** The reader is likely to die of it, and the files that it then leaves have the same cause. */
  private static void readFailed(ProjectionContext context, Writer reader) {
    if (of(context) == null) {
      blame(context, reader);
    }
  }

  /** Damage to many of one job's targets is one incident. */
  private static void checked(ProjectionContext context, Verdict verdict) {
    if (of(context) == null
        && (verdict.getMismatched() != null || verdict.getUndecodable() != null)) {
      Writer writer = TrackedTarget.of(context).lastWriter();
      context
          .rows()
          .put(
              ORIGIN,
              writer == null
                  ? Incident.of("damage", context.key())
                  : Incident.of("damage", writer));
    }
  }

  private static void forgetIfSound(ProjectionContext context, Verdict verdict) {
    if (Verdicts.isSound(verdict)) {
      context.rows().remove(ORIGIN);
    }
  }
}
