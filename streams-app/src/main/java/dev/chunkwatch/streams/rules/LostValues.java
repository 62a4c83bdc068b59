package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.BackupDiscarded;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RunOver;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.state.EndedRuns;
import dev.chunkwatch.streams.state.Revalidation;
import dev.chunkwatch.streams.state.Signal.Mended;
import dev.chunkwatch.streams.state.Signal.Verified;
import dev.chunkwatch.streams.state.Target;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A run did away with good data, and what it left falls short in a way that no rerun means: its
 * save failed, or an array is still declared and was given no values. This compares the {@link
 * Discards} and the {@link Saves} with the verdict.
 */
public final class LostValues implements Rule {
  private static final String SLOT = "lost";

  /** Findings that show a failed save, whoever made the file. */
  private static final Set<String> UNFINISHED = Set.of("unclosed", "truncated");

  private static final String SAVE_SAFELY =
      "Restore it from a backup or write it again, and have the job save under another name and"
          + " rename that only once the save has succeeded.";

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.on(Verified.class, (step, verified) -> judge(step, verified.verdict()));
    target.on(Mended.class, (step, mended) -> judgeAgain(step));
    target.on(RunOver.class, (step, over) -> judgeAgain(step));
    target.on(BackupDiscarded.class, (step, backup) -> judgeAgain(step));
  }

  static boolean isFiring(Step step) {
    return step.alerts().isFiring(Overwritten.KIND, SLOT);
  }

  private static void judgeAgain(Step step) {
    Verdict verdict = Discards.of(step) == null ? null : Revalidation.current(step);
    if (verdict != null && Target.of(step).exists()) {
      judge(step, verdict);
      step.alerts().show(verdict);
    }
  }

  private static void judge(Step step, Verdict verdict) {
    Discards.Discard discard = Discards.of(step);
    Inventory now = verdict.getInventory();
    if (now == null || (discard == null && !isFiring(step))) {
      return;
    }
    boolean over =
        discard == null || isFiring(step) || EndedRuns.includes(step, discard.culprit().writer());
    Notice loss = discard == null ? null : lossOf(step, discard, verdict, now, over);
    if (discard != null && loss != null) {
      if (isFiring(step) || !(Overwritten.isEmptied(step, verdict) || ReadBack.isFiring(step))) {
        discard.culprit().raise(step, SLOT, loss);
      }
    } else if (over && verdict.getOutcome() == Outcome.INTACT && !Discards.isFlawed(step)) {
      step.alerts().resolve(Overwritten.KIND, SLOT);
      Discards.forget(step);
    }
  }

  private static @Nullable Notice lossOf(
      Step step, Discards.Discard discard, Verdict verdict, Inventory now, boolean over) {
    FormerContent before = discard.content();
    Saves.Save save = Saves.of(step);
    if (!before.heldValues()) {
      return null;
    }
    boolean broken =
        verdict.getOutcome().compareTo(Outcome.INCOMPLETE) >= 0
            || step.alerts().isFiring(FailedWriter.KIND);
    String replaced =
        "%s replaced finished data at %s".formatted(discard.culprit(), discard.culprit().when());
    if (save.failure != null && (broken || before.exceeds(now, save.filled))) {
      return notice("failed-save", replaced + ", and its save failed: the writer " + save.failure);
    } else if (!over) {
      return null;
    } else if (verdict.getFindings().stream().anyMatch(f -> UNFINISHED.contains(f.getKind()))
        && Target.of(step).writers == 0
        && !step.alerts().isFiring(MissingClose.KIND)) {
      return notice("failed-save", replaced + " with a file that was never finished");
    } else if (verdict.getArrays() == 0
        && now.getFileBytes() == 0
        && verdict.getOutcome() == Outcome.INTACT) {
      return notice("emptied", replaced + ", and no array took its place");
    }
    List<String> emptied = before.emptied(now, save.filled, Discards.cameByRename(step));
    return emptied.isEmpty()
        ? null
        : notice(
                "lost-values",
                replaced
                    + ", and wrote no values to "
                    + Words.arrays(emptied)
                    + " in place of the old")
            .advice(
                "Restore the old values from a backup or write them again: until then they read as"
                    + " the fill value, without any error.")
            .evidence("arrays", emptied);
  }

  private static Notice notice(String cause, String clause) {
    return Notice.of(Severity.CRITICAL)
        .summary(clause + ".")
        .advice(SAVE_SAFELY)
        .evidence("cause", cause);
  }
}
