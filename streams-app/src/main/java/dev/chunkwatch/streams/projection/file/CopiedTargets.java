package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;

/** Distinguishes copied targets from written ones. Copies are exempt from duplicate-output. */
public final class CopiedTargets implements Projection {
  /**
   * Present once capture has seen bytes of this generation. It sees none of a copy in the kernel.
   */
  private static final Table<Boolean> SEEN = new Table<>("bytes-seen", Boolean.class);

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        RangeWrite.class,
        (context, event) -> note(context, event, event.body().getDigest() != null));
    target.onEvent(
        ChunkWrite.class,
        (context, event) -> note(context, event, event.body().getDigest() != null));
    target.onEvent(DataWrite.class, (context, event) -> note(context, event, true));
    target.onEvent(RenameFrom.class, (context, event) -> note(context, event, true));
    target.on(Signal.Replaced.class, (context, replaced) -> context.rows().remove(SEEN));
  }

  public static boolean isCopy(RuleContext context) {
    return context.rows().get(SEEN) == null;
  }

  private static void note(ProjectionContext context, WriterEvent<?> event, boolean seen) {
    if (seen && isCopy(context) && !FileTools.isCopier(event.writer())) {
      context.rows().put(SEEN, true);
    }
  }
}
