package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.GuardProtection;
import dev.chunkwatch.avro.GuardSkip;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what the guard does for each session, and whether a dead writer's file has been rolled back
 * or may be at any moment.
 *
 * <p>A restore may be heard of before the death that led to it. It always happens on the dead
 * writer's host, so that host's clock tells which sessions came before it.
 */
public final class Rollbacks implements Projection {
  private static final Table<State> STATE = new Table<>("rollbacks", State.class);

  static final class State {
    /** The id of the last writer to abandon the file, until the file is restored or finished. */
    @Nullable String dead;

    /** Whether that writer left a log that is applied without being asked. */
    boolean due;

    @Nullable Rollback last;

    /** The id of the last writer whose death was heard only after its restore. */
    @Nullable String restoredFirst;
  }

  /** A restore, at {@code nanos} by the monotonic clock of the kernel with {@code bootId}. */
  public record Rollback(String bootId, long nanos, String committedAt, long displacedBytes) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        GuardProtection.class,
        (context, event) ->
            WriteSession.edit(
                context, event.writer(), s -> s.protection = event.body().getProtection()));
    target.onEvent(
        GuardSkip.class,
        (context, event) ->
            WriteSession.edit(
                context,
                event.writer(),
                s -> s.protection = Objects.requireNonNullElse(s.protection, Protection.NONE)));
    target.onEvent(Restore.class, Rollbacks::restore);
    target.on(Signal.Abandoned.class, Rollbacks::abandoned);
    target.on(Signal.Returned.class, (context, returned) -> forgetDeath(context));
    target.on(Signal.Finished.class, (context, finished) -> forgetDeath(context));
    target.on(Signal.Repaired.class, (context, repaired) -> forgetDeath(context));
    target.on(Signal.Replaced.class, (context, replaced) -> forgetDeath(context));
    target.follow(STATE);
    target.on(Signal.Substituted.class, (context, substituted) -> forgetDeath(context));
  }

  /**
   * Whether the file awaits a restore, so that a check may find it half written or half restored.
   */
  public static boolean isDue(RuleContext context) {
    State state = context.rows().get(STATE);
    return state != null && state.due;
  }

  /** Whether the file was restored after this session began. */
  public static boolean isRestored(RuleContext context, WriteSession session) {
    return after(context, session.writer, session.openedNanos) != null;
  }

  /**
   * Whether this writer's death was heard after its restore. The death then casts no new suspicion
   * on the file, which a later writer may already be repairing.
   */
  public static boolean wasRestoredFirst(RuleContext context, Writer writer) {
    State state = context.rows().get(STATE);
    return state != null && writer.getId().equals(state.restoredFirst);
  }

  /** The restore that followed this death, if one did. */
  public static @Nullable Rollback after(RuleContext context, WriterDeath death) {
    return after(context, death.writer(), death.openedNanos());
  }

  private static @Nullable Rollback after(RuleContext context, Writer writer, long nanos) {
    State state = context.rows().get(STATE);
    Rollback last = state == null ? null : state.last;
    return last != null && last.bootId().equals(writer.getBootId()) && nanos < last.nanos()
        ? last
        : null;
  }

  private static void abandoned(ProjectionContext context, Signal.Abandoned abandoned) {
    WriteSession session = abandoned.session();
    if (session.collective) {
      return;
    }
    State state = context.rows().edit(STATE, State::new);
    if (isRestored(context, session)) {
      state.restoredFirst = session.writer.getId();
      return;
    }
    state.dead = session.writer.getId();
    state.due = session.protection == Protection.ROLLBACK;
    if (state.due && !abandoned.ending().nodeLost()) {
      context.signal(new Signal.WritesUndone(session.writer.getId()));
    }
  }

  private static void restore(ProjectionContext context, WriterEvent<Restore> event) {
    State state = context.rows().edit(STATE, State::new);
    state.last =
        new Rollback(
            event.writer().getBootId(),
            event.nanos(),
            event.body().getCommittedAt().toString(),
            event.body().getDisplacedBytes());
    if (state.dead != null) {
      context.signal(new Signal.WritesUndone(state.dead));
    }
    forgetDeath(context);
    for (WriteSession session : WriteSession.all(context)) {
      if (isRestored(context, session)) {
        context.signal(new Signal.WritesUndone(session.writer.getId()));
      }
    }
  }

  private static void forgetDeath(ProjectionContext context) {
    State state = context.rows().get(STATE);
    if (state != null && state.dead != null) {
      State edited = context.rows().edit(STATE, State::new);
      edited.dead = null;
      edited.due = false;
    }
  }
}
