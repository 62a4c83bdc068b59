package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.RunOver;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.EndedRuns;
import dev.chunkwatch.streams.state.Revalidation;
import dev.chunkwatch.streams.state.Signal.Abandoned;
import dev.chunkwatch.streams.state.Signal.Renewed;
import dev.chunkwatch.streams.state.Signal.Verified;
import dev.chunkwatch.streams.state.Target;
import org.jspecify.annotations.Nullable;

/**
 * A killed writer left data past the end that its file records, and a later writer cut that off, as
 * HDF5 does when it closes a file. A run that resumes the work writes as much again, and is silent.
 */
public final class CutFile implements Rule {
  private static final String SLOT = "cut";

  /** A killed writer may leave this much that is only metadata or padding. */
  private static final long MIN_LOST_BYTES = 4096;

  private static final Table<Remains> REMAINS = new Table<>("remains", Remains.class);

  static final class Remains {
    /** The size of the file as the killed writer left it. */
    long left;

    /** Who cut it, and to how little. */
    @Nullable Culprit culprit;

    long cutTo;
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.on(Abandoned.class, CutFile::abandoned);
    target.onEvent(DataNote.class, CutFile::reopened);
    target.onEvent(Resize.class, CutFile::resize);
    target.on(Verified.class, (step, verified) -> judge(step, verified.verdict()));
    target.on(RunOver.class, (step, over) -> judgeAgain(step));
    target.on(Renewed.class, (step, renewed) -> step.rows().remove(REMAINS));
    target.follow(REMAINS);
  }

  /** Whether the file was cut, and has not been found to hold as much again. */
  static boolean isCut(Step step) {
    Remains remains = step.rows().get(REMAINS);
    return remains != null && remains.culprit != null;
  }

  private static void abandoned(Step step, Abandoned abandoned) {
    if (Target.of(step).family == Family.HDF5 && !abandoned.ending().nodeLost()) {
      leave(step, Target.of(step).extent);
    }
  }

  private static void reopened(Step step, Act<DataNote> act) {
    if (act.body().getAction() == DataAction.REOPENED_UNCLOSED) {
      leave(step, act.body().getBytes());
    }
  }

  private static void leave(Step step, long bytes) {
    Remains remains = step.rows().edit(REMAINS, Remains::new);
    remains.left = Math.max(remains.left, bytes);
  }

  private static void resize(Step step, Act<Resize> act) {
    Remains known = step.rows().get(REMAINS);
    long length = act.body().getLength();
    if (known != null && known.culprit == null && length < known.left - MIN_LOST_BYTES) {
      Remains remains = step.rows().edit(REMAINS, Remains::new);
      remains.culprit = Culprit.of(step, act);
      remains.cutTo = length;
    }
  }

  private static void judgeAgain(Step step) {
    Verdict verdict = isCut(step) ? Revalidation.current(step) : null;
    if (verdict != null && Target.of(step).exists()) {
      judge(step, verdict);
      step.alerts().show(verdict);
    }
  }

  private static void judge(Step step, Verdict verdict) {
    Remains remains = step.rows().get(REMAINS);
    Inventory now = verdict.getInventory();
    if (now == null) {
      return;
    }
    Culprit culprit = remains == null ? null : remains.culprit;
    if (remains != null && culprit != null && isShort(remains, now.getFileBytes())) {
      if (EndedRuns.includes(step, culprit.writer())) {
        raise(step, culprit, remains.left, now.getFileBytes());
      }
    } else if (verdict.getOutcome() == Outcome.INTACT) {
      step.alerts().resolve(Overwritten.KIND, SLOT);
      step.rows().remove(REMAINS);
    }
  }

  private static boolean isShort(Remains remains, long bytes) {
    return remains.left - bytes > Math.max(MIN_LOST_BYTES, (remains.left - remains.cutTo) / 10);
  }

  private static void raise(Step step, Culprit culprit, long left, long bytes) {
    Notice notice =
        Notice.of(Severity.CRITICAL)
            .summary(
                "%s opened for writing a file that a killed writer had left, and at %s cut off %s of its %s."
                    .formatted(
                        culprit, culprit.when(), Units.bytes(left - bytes), Units.bytes(left)))
            .advice(
                "Write the file again, or salvage an earlier copy of it; salvage a killed writer's"
                    + " file before anything opens it with 'a' or 'r+'.")
            .evidence("cause", "cut")
            .evidence("lost_bytes", left - bytes);
    culprit.raise(step, SLOT, notice);
  }
}
