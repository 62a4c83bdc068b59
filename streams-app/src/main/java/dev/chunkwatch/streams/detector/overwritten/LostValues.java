package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.BackupDiscarded;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RunOver;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.content.KnownFlaws;
import dev.chunkwatch.streams.projection.content.SaveOutcomes;
import dev.chunkwatch.streams.projection.file.EndedRuns;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A run discarded good data, and left less in a way that no rerun intends: its save failed, or an
 * array is still declared and was given no values. This compares the {@link DiscardedData} and the
 * {@link SaveOutcomes} with the verdict.
 */
final class LostValues {
  private static final String SLOT = "lost";

  /** Findings that show a failed save, whoever made the file. */
  private static final Set<FindingKind> UNFINISHED =
      Set.of(FindingKind.UNCLOSED, FindingKind.TRUNCATED);

  private static final String SAVE_SAFELY =
      "Restore it from a backup or write it again, and have the job save under another name and"
          + " rename that only once the save has succeeded.";

  private LostValues() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Reviewed.class, (context, reviewed) -> check(context, reviewed.verdict()));
    target.on(RunOver.class, (context, over) -> checkAgain(context));
    target.on(BackupDiscarded.class, (context, backup) -> checkAgain(context));
  }

  static boolean isFiring(DetectorContext context) {
    return context.alerts().isFiring(SLOT);
  }

  private static void checkAgain(DetectorContext context) {
    Verdict verdict = DiscardedData.of(context) == null ? null : Revalidation.current(context);
    if (verdict != null && TrackedTarget.of(context).exists()) {
      check(context, verdict);
      context.alerts().showVerdict(verdict);
    }
  }

  private static void check(DetectorContext context, Verdict verdict) {
    DiscardedData.Discard discard = DiscardedData.of(context);
    Inventory now = verdict.getInventory();
    if (now == null || (discard == null && !isFiring(context))) {
      return;
    }
    boolean over =
        discard == null
            || isFiring(context)
            || EndedRuns.includes(context, discard.culprit().writer());
    AlertDraft loss = discard == null ? null : lossOf(context, discard, verdict, now, over);
    if (discard != null && loss != null) {
      if (isFiring(context)
          || !(ReplacedTarget.isEmptied(context, verdict) || ReadAfterRemoval.isFiring(context))) {
        if (SaveOutcomes.of(context).failure() != null) {
          loss.partOfIncident(Incident.JOB_DEATH);
        }
        OverwriteAlerts.raise(
            context, discard.culprit(), SLOT, loss.atRisk(discard.content().fileBytes()));
      }
    } else if (over && Verdicts.isSound(verdict) && !DiscardedData.isFlawed(context)) {
      context.alerts().resolveHarmless(SLOT, "The lost data is back.");
      DiscardedData.forget(context);
    }
  }

  private static @Nullable AlertDraft lossOf(
      DetectorContext context,
      DiscardedData.Discard discard,
      Verdict verdict,
      Inventory now,
      boolean over) {
    FormerContent before = discard.content();
    SaveOutcomes.Save save = SaveOutcomes.of(context);
    if (!before.heldValues()) {
      return null;
    }
    boolean broken =
        verdict.getOutcome().compareTo(Outcome.INCOMPLETE) >= 0 || KnownFlaws.lacksData(context);
    String replaced =
        "%s replaced finished data at %s".formatted(discard.culprit(), discard.culprit().when());
    if (save.failure() != null && (broken || before.exceeds(now, save::mayBeFilled))) {
      return draft("failed-save", replaced + ", and its save failed: the writer " + save.failure());
    } else if (!over) {
      return null;
    } else if (verdict.getFindings().stream()
            .anyMatch(f -> UNFINISHED.contains(new FindingKind(f.getKind())))
        && TrackedTarget.of(context).writers() == 0
        && !KnownFlaws.isUnclosed(context)) {
      return draft("failed-save", replaced + " with a file that was never finished");
    } else if (verdict.getArrays() == 0 && now.getFileBytes() == 0 && Verdicts.isSound(verdict)) {
      return draft("emptied", replaced + ", and no array took its place");
    }
    List<String> emptied =
        before.emptied(now, save::mayBeFilled, DiscardedData.cameByRename(context));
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
