package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;

/** Tells a target that was copied from one that a library wrote. A copy's likeness is no news. */
public final class CopiedTargets implements Rule {
  /** Present once capture has seen bytes of this generation, as it does not of a kernel's copy. */
  private static final Table<Boolean> SEEN = new Table<>("bytes-seen", Boolean.class);

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        RangeWrite.class, (step, act) -> note(step, act, act.body().getDigest() != null));
    target.onEvent(
        ChunkWrite.class, (step, act) -> note(step, act, act.body().getDigest() != null));
    target.onEvent(DataWrite.class, (step, act) -> note(step, act, true));
    target.onEvent(RenameFrom.class, (step, act) -> note(step, act, true));
    target.on(Signal.Replaced.class, (step, renewed) -> step.rows().remove(SEEN));
  }

  public static boolean isCopy(RuleContext step) {
    return step.rows().get(SEEN) == null;
  }

  private static void note(RuleContext step, WriterEvent<?> act, boolean seen) {
    if (seen && isCopy(step) && !FileTools.isCopier(act.writer())) {
      step.rows().put(SEEN, true);
    }
  }
}
