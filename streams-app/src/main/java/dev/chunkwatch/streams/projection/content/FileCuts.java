package dev.chunkwatch.streams.projection.content;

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
import dev.chunkwatch.streams.detector.overwritten.ReplacedTarget;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.file.EndedRuns;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import org.jspecify.annotations.Nullable;

/**
 * A killed writer left data past the end that its file records, and a later writer cut that off, as
 * HDF5 does when it closes a file. A run that resumes the work writes as much again, and is silent.
 */
public final class FileCuts implements Rule {
  private static final String SLOT = "cut";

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

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Abandoned.class, FileCuts::abandoned);
    target.onEvent(DataNote.class, FileCuts::reopened);
    target.onEvent(Resize.class, FileCuts::resize);
    target.on(Verified.class, (step, verified) -> judge(step, verified.verdict()));
    target.on(RunOver.class, (step, over) -> judgeAgain(step));
    target.on(Replaced.class, (step, renewed) -> step.rows().remove(LEFTOVER));
    target.follow(LEFTOVER);
  }

  /** Whether the file was cut, and has not been found to hold as much again. */
  public static boolean isCut(RuleContext step) {
    Leftover remains = step.rows().get(LEFTOVER);
    return remains != null && remains.culprit != null;
  }

  private static void abandoned(RuleContext step, Abandoned abandoned) {
    if (TrackedTarget.of(step).family == Family.HDF5 && !abandoned.ending().nodeLost()) {
      leave(step, TrackedTarget.of(step).extent);
    }
  }

  private static void reopened(RuleContext step, WriterEvent<DataNote> act) {
    if (act.body().getAction() == DataAction.REOPENED_UNCLOSED) {
      leave(step, act.body().getBytes());
    }
  }

  private static void leave(RuleContext step, long bytes) {
    Leftover remains = step.rows().edit(LEFTOVER, Leftover::new);
    remains.left = Math.max(remains.left, bytes);
  }

  private static void resize(RuleContext step, WriterEvent<Resize> act) {
    Leftover known = step.rows().get(LEFTOVER);
    long length = act.body().getLength();
    if (known != null && known.culprit == null && length < known.left - MIN_LOST_BYTES) {
      Leftover remains = step.rows().edit(LEFTOVER, Leftover::new);
      remains.culprit = Overwriter.of(step, act);
      remains.cutTo = length;
    }
  }

  private static void judgeAgain(RuleContext step) {
    Verdict verdict = isCut(step) ? Revalidation.current(step) : null;
    if (verdict != null && TrackedTarget.of(step).exists()) {
      judge(step, verdict);
      step.alerts().showVerdict(verdict);
    }
  }

  private static void judge(RuleContext step, Verdict verdict) {
    Leftover remains = step.rows().get(LEFTOVER);
    Inventory now = verdict.getInventory();
    if (now == null) {
      return;
    }
    Overwriter culprit = remains == null ? null : remains.culprit;
    if (remains != null && culprit != null && isShort(remains, now.getFileBytes())) {
      if (EndedRuns.includes(step, culprit.writer())) {
        raise(step, culprit, remains.left, now.getFileBytes());
      }
    } else if (verdict.getOutcome() == Outcome.INTACT) {
      step.alerts().resolve(ReplacedTarget.KIND, SLOT);
      step.rows().remove(LEFTOVER);
    }
  }

  private static boolean isShort(Leftover remains, long bytes) {
    return remains.left - bytes > Math.max(MIN_LOST_BYTES, (remains.left - remains.cutTo) / 10);
  }

  private static void raise(RuleContext step, Overwriter culprit, long left, long bytes) {
    AlertDraft notice =
        AlertDraft.of(Severity.CRITICAL)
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
