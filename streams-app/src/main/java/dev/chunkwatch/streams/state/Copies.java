package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;

/** Tells a target that was copied from one that a library wrote. A copy's likeness is no news. */
public final class Copies implements Rule {
  /** Present once capture has seen bytes of this generation, as it does not of a kernel's copy. */
  private static final Table<Boolean> SEEN = new Table<>("bytes-seen", Boolean.class);

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        RangeWrite.class, (step, act) -> note(step, act, act.body().getDigest() != null));
    target.onEvent(
        ChunkWrite.class, (step, act) -> note(step, act, act.body().getDigest() != null));
    target.onEvent(DataWrite.class, (step, act) -> note(step, act, true));
    target.onEvent(RenameFrom.class, (step, act) -> note(step, act, true));
    target.on(Signal.Renewed.class, (step, renewed) -> step.rows().remove(SEEN));
  }

  static boolean isCopy(Step step) {
    return step.rows().get(SEEN) == null;
  }

  private static void note(Step step, Act<?> act, boolean seen) {
    if (seen && isCopy(step) && !Programs.isCopier(act.writer())) {
      step.rows().put(SEEN, true);
    }
  }
}
