package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.BackupDiscarded;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.detector.incompleteoutput.FailedWriters;
import dev.chunkwatch.streams.detector.missingclose.MissingCloseDetector;
import dev.chunkwatch.streams.detector.writefailed.WriteFailedDetector;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Leaving;
import dev.chunkwatch.streams.projection.Signal.Replacing;
import dev.chunkwatch.streams.projection.content.Overwriter;
import dev.chunkwatch.streams.projection.content.SaveOutcomes;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what good data a run has done away with at a path, also by moving it aside and deleting
 * it there. It raises nothing itself: every rerun does this.
 */
public final class DiscardedData implements Rule {
  /** Alerts that say that a target is not good data. */
  private static final List<String> FLAWS =
      List.of(MissingCloseDetector.KIND, FailedWriters.KIND, WriteFailedDetector.KIND);

  private static final Table<Discard> DISCARD = new Table<>("discard", Discard.class);

  /** Present once the present generation is known to be flawed, though no alert may say so. */
  private static final Table<Boolean> FLAWED = new Table<>("flawed", Boolean.class);

  /** Where the present generation came from, if a rename began it. */
  private static final Table<Origin> ORIGIN = new Table<>("renamed-from", Origin.class);

  /** The run that has moved away from this path what an earlier one left there. */
  private static final Table<String> MOVED_ASIDE = new Table<>("moved-aside", String.class);

  record Discard(Overwriter culprit, FormerContent content) {}

  record Origin(String key, String run) {}

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DataNote.class, DiscardedData::note);
    target.on(BackupDiscarded.class, DiscardedData::noteBackup);
    target.on(Leaving.class, (step, leaving) -> leave(step, leaving.act().writer()));
    target.on(Replacing.class, (step, replacing) -> replace(step, replacing.act()));
    target.on(Finished.class, (step, finished) -> step.rows().remove(FLAWED));
    // Deleting a store resolves its alerts, perhaps before its arrays are deleted.
    target.on(Gone.class, (step, gone) -> markIf(step, isFlawed(step)));
  }

  static @Nullable Discard of(RuleContext step) {
    return step.rows().get(DISCARD);
  }

  static void forget(RuleContext step) {
    step.rows().remove(DISCARD);
  }

  static boolean cameByRename(RuleContext step) {
    return step.rows().get(ORIGIN) != null;
  }

  static boolean isFlawed(RuleContext step) {
    return step.rows().get(FLAWED) != null || FLAWS.stream().anyMatch(step.alerts()::isFiring);
  }

  private static void markIf(RuleContext step, boolean flawed) {
    if (flawed) {
      step.rows().put(FLAWED, true);
    }
  }

  private static void note(RuleContext step, WriterEvent<DataNote> act) {
    DataAction action = act.body().getAction();
    markIf(step, action == DataAction.REOPENED_UNCLOSED);
    // Making a store reads its metadata too, so a run's own store is not known to be its source.
    boolean ownStore =
        TrackedTarget.of(step).family == Family.ZARR
            && act.writer().getRun().equals(SaveOutcomes.of(step).run);
    if (action != DataAction.DISCARDED && (action != DataAction.SOURCE_DISCARDED || ownStore)) {
      return;
    }
    Verdict verdict = Revalidation.current(step);
    if (isFlawed(step)
        || (verdict != null && verdict.getOutcome().compareTo(Outcome.INCOMPLETE) >= 0)) {
      return;
    }
    add(
        step,
        Overwriter.of(step, act),
        act.body(),
        verdict == null ? null : verdict.getInventory());
    Origin origin = step.rows().get(ORIGIN);
    if (origin != null && origin.run().equals(act.writer().getRun())) {
      step.tell(
          Key.parse(origin.key()), new BackupDiscarded(act.writer(), act.timeOfDay(), act.body()));
    }
  }

  /** A temporary name is told too, when what it was moved over is replaced in turn. */
  private static void noteBackup(RuleContext step, BackupDiscarded backup) {
    Writer writer = backup.getWriter();
    if (cameByRename(step) || writer.getRun().equals(step.rows().get(MOVED_ASIDE))) {
      String id = writer.getId() + "/" + step.offset();
      add(
          step,
          new Overwriter(id, writer, backup.getTime().toString(), null),
          backup.getNote(),
          null);
    }
  }

  private static void add(
      RuleContext step, Overwriter culprit, DataNote note, @Nullable Inventory inventory) {
    forgetUnlessBy(step, culprit.writer());
    FormerContent content =
        step.rows().edit(DISCARD, () -> new Discard(culprit, new FormerContent())).content();
    if (note.getAction() == DataAction.SOURCE_DISCARDED) {
      content.wasSource = true;
    } else if (note.getBytes() > 0) {
      content.addFile(note.getBytes(), inventory);
    } else {
      content.addArray(note.getArray());
    }
  }

  private static void leave(RuleContext step, Writer by) {
    if (!by.getRun().equals(SaveOutcomes.of(step).run)) {
      step.rows().put(MOVED_ASIDE, by.getRun());
    }
  }

  private static void replace(RuleContext step, WriterEvent<?> act) {
    forgetUnlessBy(step, act.writer());
    step.rows().remove(FLAWED);
    if (act.body() instanceof RenameFrom from) {
      step.rows().put(ORIGIN, new Origin(from.getTarget(), act.writer().getRun()));
    } else {
      step.rows().remove(ORIGIN);
    }
  }

  /** While a loss is firing, later runs are measured against what was lost. */
  private static void forgetUnlessBy(RuleContext step, Writer writer) {
    Discard old = of(step);
    if (old != null && !old.culprit().ranWith(writer) && !LostValues.isFiring(step)) {
      forget(step);
    }
  }
}
