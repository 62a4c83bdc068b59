package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.BackupDiscarded;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RunOver;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.detector.incompleteoutput.FailedWriters;
import dev.chunkwatch.streams.detector.missingclose.MissingCloseDetector;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.SaveOutcomes;
import dev.chunkwatch.streams.projection.file.EndedRuns;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A run did away with good data, and what it left falls short in a way that no rerun means: its
 * save failed, or an array is still declared and was given no values. This compares the {@link
 * DiscardedData} and the {@link SaveOutcomes} with the verdict.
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
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Verified.class, (step, verified) -> check(step, verified.verdict()));
    target.on(Repaired.class, (step, mended) -> checkAgain(step));
    target.on(RunOver.class, (step, over) -> checkAgain(step));
    target.on(BackupDiscarded.class, (step, backup) -> checkAgain(step));
  }

  static boolean isFiring(RuleContext step) {
    return step.alerts().isFiring(ReplacedTarget.KIND, SLOT);
  }

  private static void checkAgain(RuleContext step) {
    Verdict verdict = DiscardedData.of(step) == null ? null : Revalidation.current(step);
    if (verdict != null && TrackedTarget.of(step).exists()) {
      check(step, verdict);
      step.alerts().showVerdict(verdict);
    }
  }

  private static void check(RuleContext step, Verdict verdict) {
    DiscardedData.Discard discard = DiscardedData.of(step);
    Inventory now = verdict.getInventory();
    if (now == null || (discard == null && !isFiring(step))) {
      return;
    }
    boolean over =
        discard == null || isFiring(step) || EndedRuns.includes(step, discard.culprit().writer());
    AlertDraft loss = discard == null ? null : lossOf(step, discard, verdict, now, over);
    if (discard != null && loss != null) {
      if (isFiring(step)
          || !(ReplacedTarget.isEmptied(step, verdict) || ReadAfterRemoval.isFiring(step))) {
        discard.culprit().raise(step, SLOT, loss);
      }
    } else if (over && verdict.getOutcome() == Outcome.INTACT && !DiscardedData.isFlawed(step)) {
      step.alerts().resolve(ReplacedTarget.KIND, SLOT);
      DiscardedData.forget(step);
    }
  }

  private static @Nullable AlertDraft lossOf(
      RuleContext step,
      DiscardedData.Discard discard,
      Verdict verdict,
      Inventory now,
      boolean over) {
    FormerContent before = discard.content();
    SaveOutcomes.Save save = SaveOutcomes.of(step);
    if (!before.heldValues()) {
      return null;
    }
    boolean broken =
        verdict.getOutcome().compareTo(Outcome.INCOMPLETE) >= 0
            || step.alerts().isFiring(FailedWriters.KIND);
    String replaced =
        "%s replaced finished data at %s".formatted(discard.culprit(), discard.culprit().when());
    if (save.failure != null && (broken || before.exceeds(now, save.filled))) {
      return draft("failed-save", replaced + ", and its save failed: the writer " + save.failure);
    } else if (!over) {
      return null;
    } else if (verdict.getFindings().stream().anyMatch(f -> UNFINISHED.contains(f.getKind()))
        && TrackedTarget.of(step).writers == 0
        && !step.alerts().isFiring(MissingCloseDetector.KIND)) {
      return draft("failed-save", replaced + " with a file that was never finished");
    } else if (verdict.getArrays() == 0
        && now.getFileBytes() == 0
        && verdict.getOutcome() == Outcome.INTACT) {
      return draft("emptied", replaced + ", and no array took its place");
    }
    List<String> emptied = before.emptied(now, save.filled, DiscardedData.cameByRename(step));
    return emptied.isEmpty()
        ? null
        : draft(
                "lost-values",
                replaced
                    + ", and wrote no values to "
                    + AlertPhrases.arrays(emptied)
                    + " in place of the old")
            .advice(
                "Restore the old values from a backup or write them again: until then they read as"
                    + " the fill value, without any error.")
            .evidence("arrays", emptied);
  }

  private static AlertDraft draft(String cause, String clause) {
    return AlertDraft.of(Severity.CRITICAL)
        .summary(clause + ".")
        .advice(SAVE_SAFELY)
        .evidence("cause", cause);
  }
}
