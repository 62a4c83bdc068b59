package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.file.Rollbacks;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import org.jspecify.annotations.Nullable;

/**
 * Notices when a later writer cuts off data that a killed writer left past the end that the file
 * records. HDF5 does that when it closes a file.
 */
public final class FileCuts implements Projection {
  /** A killed writer may leave this much that is only metadata or padding. */
  private static final long MIN_LOST_BYTES = 4096;

  private static final Table<Leftover> LEFTOVER = new Table<>("remains", Leftover.class);

  static final class Leftover {
    /** The size of the file as the killed writer left it. */
    long left;

    /** Who cut it, and to how little. */
    @Nullable Overwriter culprit;

    long cutTo;
  }

  /** A killed writer left a file of {@code left} bytes, and another cut it. */
  public record Cut(Overwriter by, long left) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Abandoned.class, FileCuts::abandoned);
    target.onEvent(DataNote.class, FileCuts::reopened);
    target.onEvent(Resize.class, FileCuts::resize);
    target.on(
        Verified.class, (context, verified) -> forgetIfRewritten(context, verified.verdict()));

    target.on(Replaced.class, (context, replaced) -> context.rows().remove(LEFTOVER));
    // A restore saves what lay beyond the commit in a side file, so nothing is left to cut off.
    target.onEvent(Restore.class, (context, event) -> context.rows().remove(LEFTOVER));
    target.follow(LEFTOVER);
    target.on(Signal.Substituted.class, (context, substituted) -> context.rows().remove(LEFTOVER));
  }

  /** Whether the file was cut, and has not been found to hold as much again. */
  public static boolean isCut(RuleContext context) {
    Leftover leftover = context.rows().get(LEFTOVER);
    return leftover != null && leftover.culprit != null;
  }

  private static void abandoned(ProjectionContext context, Abandoned abandoned) {
    if (TrackedTarget.of(context).family() == Family.HDF5
        && !abandoned.ending().nodeLost()
        && !Rollbacks.isRestored(context, abandoned.session())) {
      leave(context, TrackedTarget.of(context).extent());
    }
  }

  private static void reopened(ProjectionContext context, WriterEvent<DataNote> event) {
    if (event.body().getAction() == DataAction.REOPENED_UNCLOSED) {
      leave(context, event.body().getBytes());
    }
  }

  private static void leave(ProjectionContext context, long bytes) {
    Leftover leftover = context.rows().edit(LEFTOVER, Leftover::new);
    leftover.left = Math.max(leftover.left, bytes);
  }

  private static void resize(ProjectionContext context, WriterEvent<Resize> event) {
    Leftover known = context.rows().get(LEFTOVER);
    long length = event.body().getLength();
    if (known != null && known.culprit == null && length < known.left - MIN_LOST_BYTES) {
      Leftover leftover = context.rows().edit(LEFTOVER, Leftover::new);
      leftover.culprit = Overwriter.of(context, event);
      leftover.cutTo = length;
    }
  }

  /** The cut, if a file of this size still lacks much of what was cut off. */
  public static @Nullable Cut unrepaired(RuleContext context, long fileBytes) {
    Leftover leftover = context.rows().get(LEFTOVER);
    if (leftover == null || leftover.culprit == null) {
      return null;
    }
    long tolerated = Math.max(MIN_LOST_BYTES, (leftover.left - leftover.cutTo) / 10);
    return leftover.left - fileBytes > tolerated ? new Cut(leftover.culprit, leftover.left) : null;
  }

  private static void forgetIfRewritten(ProjectionContext context, Verdict verdict) {
    Inventory found = verdict.getInventory();
    if (found != null
        && Verdicts.isSound(verdict)
        && unrepaired(context, found.getFileBytes()) == null) {
      context.rows().remove(LEFTOVER);
    }
  }
}
