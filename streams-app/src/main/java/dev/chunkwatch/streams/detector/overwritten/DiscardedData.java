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
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Leaving;
import dev.chunkwatch.streams.projection.Signal.Replacing;
import dev.chunkwatch.streams.projection.content.KnownFlaws;
import dev.chunkwatch.streams.projection.content.Overwriter;
import dev.chunkwatch.streams.projection.content.SaveOutcomes;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what good data a run has discarded at a path, also by moving it aside and deleting it
 * there. That alone raises nothing, since every rerun does it.
 */
final class DiscardedData {
  private static final PrivateTable<Discard> DISCARD = new PrivateTable<>("discard", Discard.class);

  /** Present once the current generation is known to be flawed, though no alert may say so. */
  private static final PrivateTable<Boolean> FLAWED = new PrivateTable<>("flawed", Boolean.class);

  /** Where the current generation came from, if a rename began it. */
  private static final PrivateTable<Origin> ORIGIN =
      new PrivateTable<>("renamed-from", Origin.class);

  /** The run that has moved away from this path what an earlier one left there. */
  private static final PrivateTable<String> MOVED_ASIDE =
      new PrivateTable<>("moved-aside", String.class);

  record Discard(Overwriter culprit, FormerContent content) {}

  record Origin(String key, String run) {}

  private DiscardedData() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DataNote.class, DiscardedData::note);
    target.on(BackupDiscarded.class, DiscardedData::noteBackup);
    target.on(Leaving.class, (context, leaving) -> leave(context, leaving.event().writer()));
    target.on(Replacing.class, (context, replacing) -> replace(context, replacing.event()));
    target.on(Finished.class, (context, finished) -> context.rows().remove(FLAWED));
    target.on(Signal.Substituted.class, (context, substituted) -> forget(context));
    // Deleting a store resolves its alerts, perhaps before its arrays are deleted.
    target.on(Gone.class, (context, gone) -> markIf(context, isFlawed(context)));
  }

  static @Nullable Discard of(DetectorContext context) {
    return context.rows().get(DISCARD);
  }

  static void forget(DetectorContext context) {
    context.rows().remove(DISCARD);
  }

  static boolean cameByRename(DetectorContext context) {
    return context.rows().get(ORIGIN) != null;
  }

  static boolean isFlawed(DetectorContext context) {
    return context.rows().get(FLAWED) != null || KnownFlaws.any(context);
  }

  private static void markIf(DetectorContext context, boolean flawed) {
    if (flawed) {
      context.rows().put(FLAWED, true);
    }
  }

  private static void note(DetectorContext context, WriterEvent<DataNote> event) {
    DataAction action = event.body().getAction();
    markIf(context, action == DataAction.REOPENED_UNCLOSED);
    // Making a store reads its metadata too, so a run's own store is not known to be its source.
    boolean ownStore =
        TrackedTarget.of(context).family() == Family.ZARR
            && event.writer().getRun().equals(SaveOutcomes.of(context).run());
    if (action != DataAction.DISCARDED && (action != DataAction.SOURCE_DISCARDED || ownStore)) {
      return;
    }
    Verdict verdict = Revalidation.current(context);
    if (isFlawed(context)
        || (verdict != null && verdict.getOutcome().compareTo(Outcome.INCOMPLETE) >= 0)) {
      return;
    }
    add(
        context,
        Overwriter.of(context, event),
        event.body(),
        verdict == null ? null : verdict.getInventory());
    Origin origin = context.rows().get(ORIGIN);
    if (origin != null && origin.run().equals(event.writer().getRun())) {
      context.tell(
          Key.parse(origin.key()),
          new BackupDiscarded(event.writer(), event.timeOfDay(), event.body()));
    }
  }

  /** A temporary name is told too, when what it was moved over is replaced in turn. */
  private static void noteBackup(DetectorContext context, BackupDiscarded backup) {
    Writer writer = backup.getWriter();
    if (cameByRename(context) || writer.getRun().equals(context.rows().get(MOVED_ASIDE))) {
      String id = writer.getId() + "/" + context.offset();
      add(
          context,
          new Overwriter(id, writer, backup.getTime().toString(), null, null),
          backup.getNote(),
          null);
    }
  }

  private static void add(
      DetectorContext context, Overwriter culprit, DataNote note, @Nullable Inventory inventory) {
    forgetUnlessBy(context, culprit.writer());
    FormerContent content =
        context.rows().edit(DISCARD, () -> new Discard(culprit, new FormerContent())).content();
    if (note.getAction() == DataAction.SOURCE_DISCARDED) {
      content.wasSource = true;
    } else if (note.getBytes() > 0) {
      content.addFile(note.getBytes(), inventory);
    } else {
      content.addArray(note.getArray());
    }
  }

  private static void leave(DetectorContext context, Writer by) {
    if (!by.getRun().equals(SaveOutcomes.of(context).run())) {
      context.rows().put(MOVED_ASIDE, by.getRun());
    }
  }

  private static void replace(DetectorContext context, WriterEvent<?> event) {
    forgetUnlessBy(context, event.writer());
    context.rows().remove(FLAWED);
    if (event.body() instanceof RenameFrom from) {
      context.rows().put(ORIGIN, new Origin(from.getTarget(), event.writer().getRun()));
    } else {
      context.rows().remove(ORIGIN);
    }
  }

  /** While a loss is firing, later runs are measured against what was lost. */
  private static void forgetUnlessBy(DetectorContext context, Writer writer) {
    Discard old = of(context);
    if (old != null && !old.culprit().ranWith(writer) && !LostValues.isFiring(context)) {
      forget(context);
    }
  }
}
