package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.state.Signal.Abandoned;
import dev.chunkwatch.streams.state.Signal.Died;
import dev.chunkwatch.streams.state.Signal.Finished;
import dev.chunkwatch.streams.state.Signal.Gone;
import dev.chunkwatch.streams.state.Signal.Joined;
import dev.chunkwatch.streams.state.Signal.Mended;
import dev.chunkwatch.streams.state.Signal.Renewed;
import dev.chunkwatch.streams.state.Signal.Replacing;
import dev.chunkwatch.streams.state.Signal.Returned;
import dev.chunkwatch.streams.state.Signal.Suspicion;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link Target} and its {@link Session}s, and signals their changes. A session's life:
 *
 * <pre>
 * none    Open for writing                             → working    Joined
 * working Close, finished                              → none       Finished
 * working WriterEnd, on a store with no chunk open     → none       Finished
 * working Close unfinished, or any other WriterEnd     → none       Abandoned
 * working its node goes silent                         → lost       Abandoned
 * lost    its node is back, or it finishes after all   → working    Returned
 * lost    WriterEnd                                    → none       Abandoned
 * lost    another writer has mended the target         → none
 * any     the path is removed, or renamed onto         → none
 * any     another process renames the target           → the same, under the new key
 * </pre>
 */
public final class Lifecycle implements Rule {
  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.onEvent(Open.class, Lifecycle::open);
    target.onEvent(RangeWrite.class, Lifecycle::writeRange);
    target.onEvent(Resize.class, (step, act) -> change(step).extent = act.body().getLength());
    target.onEvent(ChunkOpen.class, Lifecycle::openChunk);
    target.onEvent(ChunkWrite.class, Lifecycle::writeChunk);
    target.onEvent(ChunkRemove.class, Lifecycle::removeChunk);
    target.onEvent(Close.class, Lifecycle::close);
    target.onEvent(WriterEnd.class, Lifecycle::end);
    target.onEvent(Truncate.class, Lifecycle::renew);
    target.onEvent(RenameFrom.class, Lifecycle::arrive);
    target.onEvent(RenameTo.class, Lifecycle::depart);
    target.onEvent(Remove.class, (step, act) -> vanish(step, act.writer(), false));
    target.onEvent(Drop.class, (step, act) -> dropEvents(step, act.writer()));
    target.follow(Target.TABLE, (step, id, old) -> inherit(step, old));
    target.follow(Session.TABLE, (step, id, session) -> resume(step, session));
    target.on(NodeChange.class, Lifecycle::nodeChange);
    target.on(Mended.class, (step, mended) -> dropLost(step));
  }

  private static void open(Step step, Act<Open> act) {
    Open open = act.body();
    Target target = Target.edit(step);
    // The ranks of a job each create their common file, and not all at the same moment.
    boolean joining = open.getCollective() && target.writers > 0;
    boolean writing = open.getAccess() != Access.READ;
    if (writing && (target.removed || (open.getAccess() == Access.CREATE && !joining))) {
      boolean known = target.exists();
      renew(step, act);
      target.known = known;
    }
    if (open.getFamily() != Family.UNKNOWN) {
      target.family = open.getFamily();
      target.known = true;
      target.removed = false;
    }
    if (!writing) {
      return;
    }
    change(step).lastWriter = act.writer();
    target.closed = false;
    target.openedAt = Math.max(target.openedAt, act.time().toEpochMilli());
    Session session =
        step.rows()
            .edit(
                Session.TABLE,
                act.writer().getId(),
                () -> new Session(act.id(), act.writer(), step.offset()));
    session.collective |= open.getCollective();
    if (session.opens++ == 0) {
      target.writers++;
      session.addToIndex(step);
      Watching.add(step, act.writer());
      step.signal(new Joined(session));
    }
  }

  private static void writeRange(Step step, Act<RangeWrite> act) {
    Target target = change(step);
    target.bytesWritten += act.body().getLength();
    target.extent = Math.max(target.extent, act.body().getOffset() + act.body().getLength());
  }

  private static void openChunk(Step step, Act<ChunkOpen> act) {
    change(step);
    Session.edit(step, act.writer(), session -> session.openChunk(act.body().getKey()));
  }

  private static void writeChunk(Step step, Act<ChunkWrite> act) {
    change(step).bytesWritten += act.body().getLength();
    if (act.body().getInPlace()) {
      Session.edit(step, act.writer(), session -> session.closeChunk(act.body().getKey()));
    }
  }

  private static void removeChunk(Step step, Act<ChunkRemove> act) {
    change(step);
    Session.edit(step, act.writer(), session -> session.closeChunk(act.body().getKey()));
  }

  private static void dropEvents(Step step, Writer writer) {
    Target.edit(step).seenWhole = false;
    Session.edit(step, writer, session -> session.dropped = true);
  }

  private static void close(Step step, Act<Close> act) {
    Session.edit(
        step,
        act.writer(),
        session -> {
          if (--session.opens == 0) {
            leave(step, session, act.body().getFinished() ? null : Ending.DESCRIPTOR_CLOSED);
          }
        });
  }

  private static void end(Step step, Act<WriterEnd> act) {
    Session session = Session.of(step, act.writer());
    if (session != null) {
      leave(step, session, leavesNothingOpen(step, session) ? null : Ending.of(act.body()));
    }
    // Readers' ends come here too.
    if (session != null || act.writer().equals(Target.of(step).lastWriter)) {
      step.signal(new Died(act.writer(), act.body()));
    }
  }

  /** A store is never closed: between chunks its writer may go at any time. */
  private static boolean leavesNothingOpen(Step step, Session session) {
    return Target.of(step).family == Family.ZARR && !session.hasOpenChunks();
  }

  /** With no {@code abandonment}, the writer has finished. */
  private static void leave(Step step, Session session, @Nullable Ending abandonment) {
    if (session.lost && abandonment == null) {
      step.signal(new Returned(session));
    }
    drop(step, session);
    change(step).closed = abandonment == null;
    step.signal(abandonment == null ? new Finished(session) : new Abandoned(session, abandonment));
  }

  static void drop(Step step, Session session) {
    Target target = Target.edit(step);
    target.writers -= session.lost ? 0 : 1;
    target.unflushed -= session.unflushed;
    session.remove(step);
    Watching.remove(step, session.writer);
  }

  /** Others have since written the target, so how these sessions ended no longer matters. */
  private static void dropLost(Step step) {
    Session.all(step).stream()
        .filter(session -> session.lost)
        .forEach(session -> drop(step, session));
  }

  private static void nodeChange(Step step, NodeChange change) {
    for (Session session : Session.onNode(step, change.getNode())) {
      if (session.lost != change.getLost()) {
        Session.edit(step, session.writer, same -> same.lost = change.getLost());
        change(step).writers += change.getLost() ? -1 : 1;
        if (!change.getLost()) {
          step.signal(new Returned(session));
        } else if (!leavesNothingOpen(step, session)) {
          step.signal(new Abandoned(session, Ending.NODE_LOST));
        } else {
          step.signal(new Suspicion());
        }
      }
    }
  }

  /** The renamer's own agent opens its sessions anew at the new path, so they do not follow. */
  private static void depart(Step step, Act<RenameTo> act) {
    Session own = Session.of(step, act.writer());
    if (own != null) {
      drop(step, own);
    }
    step.signal(new Signal.Leaving(act));
    vanish(step, act.writer(), true);
  }

  /** Adds what was known of the target at its old path to what has been heard at this one. */
  private static void inherit(Step step, Target old) {
    Target target = change(step);
    if (old.lastWriter != null && target.closed && target.bytesWritten == 0) {
      target.lastWriter = old.lastWriter;
      target.closed = old.closed;
    }
    target.seenWhole = old.seenWhole;
    target.bytesWritten += old.bytesWritten;
    target.extent = Math.max(target.extent, old.extent);
  }

  private static void resume(Step step, Session session) {
    if (Session.of(step, session.writer) == null) {
      step.rows().put(Session.TABLE, session.writer.getId(), session);
      Target target = change(step);
      target.writers += session.lost ? 0 : 1;
      target.unflushed += session.unflushed;
      session.offset = step.offset();
      session.unflushedSince = step.clock();
      session.addToIndex(step);
      Watching.add(step, session.writer);
      if (session.unflushed > 0) {
        step.signal(new Signal.Unflushed(session));
      }
    }
  }

  private static void arrive(Step step, Act<RenameFrom> act) {
    Session.all(step).forEach(session -> drop(step, session));
    renew(step, act);
    Target target = Target.edit(step);
    target.family = act.body().getFamily();
    target.closed = true;
  }

  private static void renew(Step step, Act<?> act) {
    step.signal(new Replacing(act));
    Target target = change(step);
    target.known = true;
    target.removed = false;
    target.closed = false;
    target.generation = act.id();
    target.renewedAt = act.time().toEpochMilli();
    target.seenWhole = act.body() instanceof Open open && open.getAccess() == Access.CREATE;
    target.lastWriter = act.writer();
    target.bytesWritten = 0;
    target.extent = 0;
    step.signal(new Renewed());
  }

  /** Whoever still has the file open now works on something that this path does not name. */
  private static void vanish(Step step, Writer by, boolean renamed) {
    if (Target.of(step).changes > 0 || Target.of(step).known) {
      Collection<Session> sessions = Session.all(step);
      sessions.forEach(session -> drop(step, session));
      change(step).removed = true;
      step.signal(
          new Gone(renamed, sessions.stream().anyMatch(session -> !session.writer.equals(by))));
    }
  }

  private static Target change(Step step) {
    Target target = Target.edit(step);
    target.changes++;
    target.changedAt = step.clock();
    return target;
  }
}
