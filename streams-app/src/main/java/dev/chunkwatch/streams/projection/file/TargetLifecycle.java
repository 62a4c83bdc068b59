package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.NetcdfOpen;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Died;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Joined;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Replacing;
import dev.chunkwatch.streams.projection.Signal.Returned;
import dev.chunkwatch.streams.projection.node.NodeWatches;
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
 * lost    another writer has repaired the target         → none
 * any     the path is removed, or renamed onto         → none
 * any     another process renames the target           → the same, under the new key
 * </pre>
 */
public final class TargetLifecycle implements Projection {
  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(Open.class, TargetLifecycle::open);
    target.onEvent(RangeWrite.class, TargetLifecycle::writeRange);
    target.onEvent(
        Resize.class, (context, event) -> change(context).extent = event.body().getLength());
    target.onEvent(Restore.class, (context, event) -> change(context));
    target.onEvent(
        NetcdfOpen.class,
        (context, event) -> WriteSession.edit(context, event.writer(), s -> s.netcdf = true));
    target.onEvent(ChunkOpen.class, TargetLifecycle::openChunk);
    target.onEvent(ChunkWrite.class, TargetLifecycle::writeChunk);
    target.onEvent(ChunkRemove.class, TargetLifecycle::removeChunk);
    target.onEvent(DataNote.class, TargetLifecycle::fillChunk);
    target.onEvent(Close.class, TargetLifecycle::close);
    target.onEvent(WriterEnd.class, TargetLifecycle::end);
    target.onEvent(Truncate.class, TargetLifecycle::replace);
    target.onEvent(RenameFrom.class, TargetLifecycle::arrive);
    target.onEvent(RenameTo.class, TargetDepartures::rename);
    target.onEvent(
        Remove.class, (context, event) -> TargetDepartures.delete(context, event.writer()));
    target.onEvent(Drop.class, (context, event) -> dropEvents(context, event.writer()));
    target.follow(TrackedTarget.TABLE, (context, id, old) -> inherit(context, old));
    target.follow(WriteSession.TABLE, (context, id, session) -> resume(context, session));
    target.on(NodeChange.class, TargetLifecycle::nodeChange);
    target.on(Repaired.class, (context, repaired) -> dropLost(context));
    target.on(Signal.Substituted.class, (context, substituted) -> dropLost(context));
    target.on(
        Signal.Verified.class,
        (context, verified) -> TargetDepartures.checked(context, verified.verdict()));
    target.on(Signal.Vanished.class, (context, vanished) -> dropLost(context));
  }

  private static void open(ProjectionContext context, WriterEvent<Open> event) {
    Open open = event.body();
    TrackedTarget target = TrackedTarget.edit(context);
    // The ranks of a job each create their common file, and not all at the same moment.
    boolean joining = open.getCollective() && target.writers > 0;
    boolean writing = open.getAccess() != Access.READ;
    if (writing
        && (target.isGoneFor(event.writer()) || (open.getAccess() == Access.CREATE && !joining))) {
      boolean known = target.exists();
      replace(context, event);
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
    change(context).writtenBy(event.writer());
    target.closed = false;
    target.openedAt = Math.max(target.openedAt, event.time().toEpochMilli());
    WriteSession session =
        context
            .rows()
            .edit(
                WriteSession.TABLE,
                event.writer().getId(),
                () -> new WriteSession(event.id(), event.writer(), context.offset()));
    session.collective |= open.getCollective();
    if (session.opens++ == 0) {
      session.openedNanos = event.nanos();
      target.writers++;
      session.addToIndex(context);
      NodeWatches.add(context, event.writer());
      context.signal(new Joined(session));
    }
  }

  private static void writeRange(ProjectionContext context, WriterEvent<RangeWrite> event) {
    TrackedTarget target = change(context);
    target.bytesWritten += event.body().getLength();
    target.extent = Math.max(target.extent, event.body().getOffset() + event.body().getLength());
  }

  private static void openChunk(ProjectionContext context, WriterEvent<ChunkOpen> event) {
    change(context);
    WriteSession.edit(context, event.writer(), session -> session.openChunk(event.body().getKey()));
  }

  private static void writeChunk(ProjectionContext context, WriterEvent<ChunkWrite> event) {
    change(context).bytesWritten += event.body().getLength();
    if (event.body().getInPlace()) {
      WriteSession.edit(
          context, event.writer(), session -> session.closeChunk(event.body().getKey()));
    }
  }

  private static void removeChunk(ProjectionContext context, WriterEvent<ChunkRemove> event) {
    change(context);
    WriteSession.edit(
        context, event.writer(), session -> session.closeChunk(event.body().getKey()));
  }

  /** This changes no file, but may close a gap that the last verdict has. */
  private static void fillChunk(ProjectionContext context, WriterEvent<DataNote> event) {
    if (event.body().getAction() == DataAction.CHUNK_FILLED && TrackedTarget.of(context).exists()) {
      change(context);
    }
  }

  private static void dropEvents(ProjectionContext context, Writer writer) {
    TrackedTarget.edit(context).seenWhole = false;
    WriteSession.edit(context, writer, session -> session.dropped = true);
  }

  private static void close(ProjectionContext context, WriterEvent<Close> event) {
    WriteSession.edit(
        context,
        event.writer(),
        session -> {
          if (--session.opens == 0) {
            leave(
                context,
                session,
                event.body().getFinished() ? null : SessionEnding.DESCRIPTOR_CLOSED);
          }
        });
  }

  private static void end(ProjectionContext context, WriterEvent<WriterEnd> event) {
    WriteSession session = WriteSession.of(context, event.writer());
    if (session != null) {
      leave(
          context,
          session,
          leavesNothingOpen(context, session) ? null : SessionEnding.of(event.body()));
    }
    // Readers' ends come here too.
    if (session != null || event.writer().equals(TrackedTarget.of(context).lastWriter)) {
      context.signal(new Died(event.writer(), event.body()));
    }
  }

  /** A store is never closed: between chunks its writer may go at any time. */
  private static boolean leavesNothingOpen(ProjectionContext context, WriteSession session) {
    return TrackedTarget.of(context).family == Family.ZARR && !session.hasOpenChunks();
  }

  /** With no {@code abandonment}, the writer has finished. */
  private static void leave(
      ProjectionContext context, WriteSession session, @Nullable SessionEnding abandonment) {
    if (session.lost && abandonment == null) {
      context.signal(new Returned(session));
    }
    drop(context, session);
    change(context).closed = abandonment == null;
    context.signal(
        abandonment == null ? new Finished(session) : new Abandoned(session, abandonment));
  }

  public static void drop(ProjectionContext context, WriteSession session) {
    TrackedTarget target = TrackedTarget.edit(context);
    target.writers -= session.lost ? 0 : 1;
    target.unflushed -= session.unflushed;
    session.remove(context);
    NodeWatches.remove(context, session.writer);
  }

  /** Others have since written the target, so how these sessions ended no longer matters. */
  private static void dropLost(ProjectionContext context) {
    WriteSession.all(context).stream()
        .filter(session -> session.lost)
        .forEach(session -> drop(context, session));
  }

  private static void nodeChange(ProjectionContext context, NodeChange change) {
    for (WriteSession session : WriteSession.onNode(context, change.getNode())) {
      if (session.lost != change.getLost()) {
        WriteSession.edit(context, session.writer, same -> same.lost = change.getLost());
        change(context).writers += change.getLost() ? -1 : 1;
        if (!change.getLost()) {
          context.signal(new Returned(session));
        } else if (!leavesNothingOpen(context, session)) {
          context.signal(new Abandoned(session, SessionEnding.NODE_LOST));
        } else {
          context.signal(new EngineSignal.Suspicion());
        }
      }
    }
  }

  /** Adds what was known of the target at its old path to what has been heard at this one. */
  private static void inherit(ProjectionContext context, TrackedTarget old) {
    TrackedTarget target = change(context);
    if (old.lastWriter != null && target.closed && target.bytesWritten == 0) {
      target.writtenBy(old.lastWriter);
      target.closed = old.closed;
    }
    target.seenWhole = old.seenWhole;
    target.bytesWritten += old.bytesWritten;
    target.extent = Math.max(target.extent, old.extent);
  }

  private static void resume(ProjectionContext context, WriteSession session) {
    if (WriteSession.of(context, session.writer) == null) {
      context.rows().put(WriteSession.TABLE, session.writer.getId(), session);
      TrackedTarget target = change(context);
      target.writers += session.lost ? 0 : 1;
      target.unflushed += session.unflushed;
      session.offset = context.offset();
      session.unflushedSince = context.now();
      session.addToIndex(context);
      NodeWatches.add(context, session.writer);
      if (session.unflushed > 0) {
        context.signal(new Signal.Unflushed(session));
      }
    }
  }

  private static void arrive(ProjectionContext context, WriterEvent<RenameFrom> event) {
    TrackedTarget target = TrackedTarget.edit(context);
    String from = event.body().getTarget();
    if (event.writer().getPid() == 0
        && from.equals(target.movedInFrom)
        && target.bytesWritten == 0) {
      // A look on another user's behalf has found the file that a watched rename brought here.
      change(context).generation = event.id();
      return;
    }
    WriteSession.all(context).forEach(session -> drop(context, session));
    replace(context, event);
    target.movedInFrom = from;
    target.family = event.body().getFamily();
    target.closed = true;
  }

  private static void replace(ProjectionContext context, WriterEvent<?> event) {
    context.signal(new Replacing(event));
    TrackedTarget target = change(context);
    target.known = true;
    target.removed = false;
    target.closed = false;
    target.goneFor = null;
    target.movedInFrom = null;
    target.generation = event.id();
    target.renewedAt = event.time().toEpochMilli();
    target.seenWhole = event.body() instanceof Open open && open.getAccess() == Access.CREATE;
    target.writtenBy(event.writer());
    target.bytesWritten = 0;
    target.extent = 0;
    context.signal(new Replaced());
  }

  static TrackedTarget change(ProjectionContext context) {
    TrackedTarget target = TrackedTarget.edit(context);
    target.changes++;
    target.changedAt = context.now();
    return target;
  }
}
