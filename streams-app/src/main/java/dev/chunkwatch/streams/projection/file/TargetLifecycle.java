package dev.chunkwatch.streams.projection.file;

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
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Died;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Joined;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Replacing;
import dev.chunkwatch.streams.projection.Signal.Returned;
import dev.chunkwatch.streams.projection.Signal.Suspicion;
import dev.chunkwatch.streams.projection.node.NodeWatches;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link TrackedTarget} and its {@link WriteSession}s, and signals their changes. A
 * session's life:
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
public final class TargetLifecycle implements Rule {
  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(Open.class, TargetLifecycle::open);
    target.onEvent(RangeWrite.class, TargetLifecycle::writeRange);
    target.onEvent(Resize.class, (step, act) -> change(step).extent = act.body().getLength());
    target.onEvent(ChunkOpen.class, TargetLifecycle::openChunk);
    target.onEvent(ChunkWrite.class, TargetLifecycle::writeChunk);
    target.onEvent(ChunkRemove.class, TargetLifecycle::removeChunk);
    target.onEvent(Close.class, TargetLifecycle::close);
    target.onEvent(WriterEnd.class, TargetLifecycle::end);
    target.onEvent(Truncate.class, TargetLifecycle::replace);
    target.onEvent(RenameFrom.class, TargetLifecycle::arrive);
    target.onEvent(RenameTo.class, TargetLifecycle::depart);
    target.onEvent(Remove.class, (step, act) -> remove(step, act.writer(), false));
    target.onEvent(Drop.class, (step, act) -> dropEvents(step, act.writer()));
    target.follow(TrackedTarget.TABLE, (step, id, old) -> inherit(step, old));
    target.follow(WriteSession.TABLE, (step, id, session) -> resume(step, session));
    target.on(NodeChange.class, TargetLifecycle::nodeChange);
    target.on(Repaired.class, (step, mended) -> dropLost(step));
  }

  private static void open(RuleContext step, WriterEvent<Open> act) {
    Open open = act.body();
    TrackedTarget target = TrackedTarget.edit(step);
    // The ranks of a job each create their common file, and not all at the same moment.
    boolean joining = open.getCollective() && target.writers > 0;
    boolean writing = open.getAccess() != Access.READ;
    if (writing && (target.removed || (open.getAccess() == Access.CREATE && !joining))) {
      boolean known = target.exists();
      replace(step, act);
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
    WriteSession session =
        step.rows()
            .edit(
                WriteSession.TABLE,
                act.writer().getId(),
                () -> new WriteSession(act.id(), act.writer(), step.offset()));
    session.collective |= open.getCollective();
    if (session.opens++ == 0) {
      target.writers++;
      session.addToIndex(step);
      NodeWatches.add(step, act.writer());
      step.signal(new Joined(session));
    }
  }

  private static void writeRange(RuleContext step, WriterEvent<RangeWrite> act) {
    TrackedTarget target = change(step);
    target.bytesWritten += act.body().getLength();
    target.extent = Math.max(target.extent, act.body().getOffset() + act.body().getLength());
  }

  private static void openChunk(RuleContext step, WriterEvent<ChunkOpen> act) {
    change(step);
    WriteSession.edit(step, act.writer(), session -> session.openChunk(act.body().getKey()));
  }

  private static void writeChunk(RuleContext step, WriterEvent<ChunkWrite> act) {
    change(step).bytesWritten += act.body().getLength();
    if (act.body().getInPlace()) {
      WriteSession.edit(step, act.writer(), session -> session.closeChunk(act.body().getKey()));
    }
  }

  private static void removeChunk(RuleContext step, WriterEvent<ChunkRemove> act) {
    change(step);
    WriteSession.edit(step, act.writer(), session -> session.closeChunk(act.body().getKey()));
  }

  private static void dropEvents(RuleContext step, Writer writer) {
    TrackedTarget.edit(step).seenWhole = false;
    WriteSession.edit(step, writer, session -> session.dropped = true);
  }

  private static void close(RuleContext step, WriterEvent<Close> act) {
    WriteSession.edit(
        step,
        act.writer(),
        session -> {
          if (--session.opens == 0) {
            leave(step, session, act.body().getFinished() ? null : SessionEnding.DESCRIPTOR_CLOSED);
          }
        });
  }

  private static void end(RuleContext step, WriterEvent<WriterEnd> act) {
    WriteSession session = WriteSession.of(step, act.writer());
    if (session != null) {
      leave(step, session, leavesNothingOpen(step, session) ? null : SessionEnding.of(act.body()));
    }
    // Readers' ends come here too.
    if (session != null || act.writer().equals(TrackedTarget.of(step).lastWriter)) {
      step.signal(new Died(act.writer(), act.body()));
    }
  }

  /** A store is never closed: between chunks its writer may go at any time. */
  private static boolean leavesNothingOpen(RuleContext step, WriteSession session) {
    return TrackedTarget.of(step).family == Family.ZARR && !session.hasOpenChunks();
  }

  /** With no {@code abandonment}, the writer has finished. */
  private static void leave(
      RuleContext step, WriteSession session, @Nullable SessionEnding abandonment) {
    if (session.lost && abandonment == null) {
      step.signal(new Returned(session));
    }
    drop(step, session);
    change(step).closed = abandonment == null;
    step.signal(abandonment == null ? new Finished(session) : new Abandoned(session, abandonment));
  }

  public static void drop(RuleContext step, WriteSession session) {
    TrackedTarget target = TrackedTarget.edit(step);
    target.writers -= session.lost ? 0 : 1;
    target.unflushed -= session.unflushed;
    session.remove(step);
    NodeWatches.remove(step, session.writer);
  }

  /** Others have since written the target, so how these sessions ended no longer matters. */
  private static void dropLost(RuleContext step) {
    WriteSession.all(step).stream()
        .filter(session -> session.lost)
        .forEach(session -> drop(step, session));
  }

  private static void nodeChange(RuleContext step, NodeChange change) {
    for (WriteSession session : WriteSession.onNode(step, change.getNode())) {
      if (session.lost != change.getLost()) {
        WriteSession.edit(step, session.writer, same -> same.lost = change.getLost());
        change(step).writers += change.getLost() ? -1 : 1;
        if (!change.getLost()) {
          step.signal(new Returned(session));
        } else if (!leavesNothingOpen(step, session)) {
          step.signal(new Abandoned(session, SessionEnding.NODE_LOST));
        } else {
          step.signal(new Suspicion());
        }
      }
    }
  }

  /** The renamer's own agent opens its sessions anew at the new path, so they do not follow. */
  private static void depart(RuleContext step, WriterEvent<RenameTo> act) {
    WriteSession own = WriteSession.of(step, act.writer());
    if (own != null) {
      drop(step, own);
    }
    step.signal(new Signal.Leaving(act));
    remove(step, act.writer(), true);
  }

  /** Adds what was known of the target at its old path to what has been heard at this one. */
  private static void inherit(RuleContext step, TrackedTarget old) {
    TrackedTarget target = change(step);
    if (old.lastWriter != null && target.closed && target.bytesWritten == 0) {
      target.lastWriter = old.lastWriter;
      target.closed = old.closed;
    }
    target.seenWhole = old.seenWhole;
    target.bytesWritten += old.bytesWritten;
    target.extent = Math.max(target.extent, old.extent);
  }

  private static void resume(RuleContext step, WriteSession session) {
    if (WriteSession.of(step, session.writer) == null) {
      step.rows().put(WriteSession.TABLE, session.writer.getId(), session);
      TrackedTarget target = change(step);
      target.writers += session.lost ? 0 : 1;
      target.unflushed += session.unflushed;
      session.offset = step.offset();
      session.unflushedSince = step.now();
      session.addToIndex(step);
      NodeWatches.add(step, session.writer);
      if (session.unflushed > 0) {
        step.signal(new Signal.Unflushed(session));
      }
    }
  }

  private static void arrive(RuleContext step, WriterEvent<RenameFrom> act) {
    WriteSession.all(step).forEach(session -> drop(step, session));
    replace(step, act);
    TrackedTarget target = TrackedTarget.edit(step);
    target.family = act.body().getFamily();
    target.closed = true;
  }

  private static void replace(RuleContext step, WriterEvent<?> act) {
    step.signal(new Replacing(act));
    TrackedTarget target = change(step);
    target.known = true;
    target.removed = false;
    target.closed = false;
    target.generation = act.id();
    target.renewedAt = act.time().toEpochMilli();
    target.seenWhole = act.body() instanceof Open open && open.getAccess() == Access.CREATE;
    target.lastWriter = act.writer();
    target.bytesWritten = 0;
    target.extent = 0;
    step.signal(new Replaced());
  }

  /** Whoever still has the file open now works on something that this path does not name. */
  private static void remove(RuleContext step, Writer by, boolean renamed) {
    if (TrackedTarget.of(step).changes > 0 || TrackedTarget.of(step).known) {
      Collection<WriteSession> sessions = WriteSession.all(step);
      sessions.forEach(session -> drop(step, session));
      change(step).removed = true;
      step.signal(
          new Gone(renamed, sessions.stream().anyMatch(session -> !session.writer.equals(by))));
    }
  }

  private static TrackedTarget change(RuleContext step) {
    TrackedTarget target = TrackedTarget.edit(step);
    target.changes++;
    target.changedAt = step.now();
    return target;
  }
}
