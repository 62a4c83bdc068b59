package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RunOver;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.EventTime;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Leaving;
import dev.chunkwatch.streams.projection.Signal.Replacing;
import dev.chunkwatch.streams.projection.content.ArrayNames;
import dev.chunkwatch.streams.projection.content.Overwriter;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A run saved a target over its own lazy source: it opened an array, deleted it, read the fill
 * value through what it had opened, and wrote on. What it leaves may look like any data, so this
 * goes by the order of those events alone.
 */
final class ReadAfterRemoval {
  private static final String SLOT = "read-back";

  /** In place of an array's name: the whole store, which was moved away. */
  private static final String ALL = "/";

  /** By array; a file counts as one array with an empty name. */
  private static final PrivateTable<Removal> REMOVALS =
      new PrivateTable<>("array-removal", Removal.class);

  private static final PrivateTable<Misses> MISSES =
      new PrivateTable<>("stale-misses", Misses.class);

  /** {@code copied} once an array object from before the removal has gone to another process. */
  record Removal(Overwriter culprit, EventTime at, boolean copied) {}

  /** {@code told} is false if a miss has come since the alert was last raised. */
  record Misses(Overwriter culprit, ArrayNames arrays, boolean told) {}

  private ReadAfterRemoval() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DataNote.class, ReadAfterRemoval::note);
    target.on(Signal.Substituted.class, (context, substituted) -> context.rows().remove(MISSES));
    target.onEvent(ChunkWrite.class, (context, event) -> wrote(context, event.writer()));
    target.on(
        Signal.Finished.class, (context, finished) -> closed(context, finished.session().writer));
    target.on(Leaving.class, (context, leaving) -> leave(context, leaving.event()));
    target.on(Replacing.class, (context, replacing) -> replace(context, replacing.event()));
    target.on(RunOver.class, (context, over) -> forgetRemovals(context, over.getRun()));
  }

  static boolean isFiring(DetectorContext context) {
    return context.alerts().isFiring(SLOT);
  }

  private static void note(DetectorContext context, WriterEvent<DataNote> event) {
    String array = event.body().getArray();
    switch (event.body().getAction()) {
      case DISCARDED -> {
        resolveUnlessBy(context, event.writer());
        remove(context, array, event);
      }
      case FILL_WRITTEN -> wrote(context, event.writer());
      case COPIED -> {
        Removal removal = removalOf(context, array, event.writer());
        if (removal != null && openedBefore(event, removal)) {
          context.rows().put(REMOVALS, array, new Removal(removal.culprit(), removal.at(), true));
        }
      }
      case MISSED, MISSED_BY_COPY -> {
        Removal removal = removalOf(context, array, event.writer());
        boolean own = event.body().getAction() == DataAction.MISSED;
        if (removal != null && (own ? openedBefore(event, removal) : removal.copied())) {
          missed(context, array, removal.culprit());
        }
      }
      default -> {}
    }
  }

  private static void leave(DetectorContext context, WriterEvent<?> event) {
    if (TrackedTarget.of(context).family() == Family.ZARR || !TrackedTarget.of(context).known()) {
      remove(context, ALL, event);
    }
  }

  private static void remove(DetectorContext context, String array, WriterEvent<?> event) {
    context
        .rows()
        .put(REMOVALS, array, new Removal(Overwriter.of(context, event), event.moment(), false));
  }

  private static @Nullable Removal removalOf(DetectorContext context, String array, Writer reader) {
    return Stream.of(array, ALL)
        .map(name -> context.rows().get(REMOVALS, name))
        .filter(removal -> removal != null && removal.culprit().ranWith(reader))
        .findFirst()
        .orElse(null);
  }

  private static boolean openedBefore(WriterEvent<DataNote> event, Removal removal) {
    return event.moment().plus(Duration.ofNanos(-event.body().getAge())).surelyBefore(removal.at());
  }

  private static void missed(DetectorContext context, String array, Overwriter culprit) {
    resolveUnlessBy(context, culprit.writer());
    Misses old = context.rows().get(MISSES);
    Misses misses =
        old == null
            ? new Misses(culprit, new ArrayNames(), false)
            : new Misses(old.culprit(), old.arrays(), false);
    misses.arrays().add(array);
    context.rows().put(MISSES, misses);
    // With nothing at the path, whatever the job computes from this read goes elsewhere.
    if (!TrackedTarget.of(context).exists() && context.rows().get(REMOVALS, ALL) == null) {
      raise(context, misses);
    }
  }

  /** A job that only looks at a finished store through its old array object harms nothing. */
  private static void wrote(DetectorContext context, Writer writer) {
    Misses misses = context.rows().get(MISSES);
    if (misses != null && !misses.told() && misses.culprit().ranWith(writer)) {
      raise(context, misses);
    }
  }

  /** A file's miss is reported only while it is being saved, so its close stands for the writes. */
  private static void closed(DetectorContext context, Writer writer) {
    if (TrackedTarget.of(context).family() != Family.ZARR) {
      wrote(context, writer);
    }
  }

  private static void replace(DetectorContext context, WriterEvent<?> event) {
    resolveUnlessBy(context, event.writer());
    if (event.body() instanceof RenameFrom) {
      context.rows().clear(REMOVALS);
    }
    // A run that saves the store yet again has resolved the alert, and repaired nothing.
    Misses misses = context.rows().get(MISSES);
    if (misses != null
        && !isFiring(context)
        && (misses.told() || event.body() instanceof RenameFrom)) {
      Overwriter first = misses.culprit();
      Overwriter again =
          new Overwriter(
              event.id(), first.writer(), first.when(), first.previousJob(), first.previousUser());
      raise(context, new Misses(again, misses.arrays(), true));
    }
  }

  private static void resolveUnlessBy(DetectorContext context, Writer writer) {
    Misses misses = context.rows().get(MISSES);
    if (misses == null || !misses.culprit().ranWith(writer)) {
      context.alerts().resolve(SLOT, "Another run has written the target anew.");
      context.rows().remove(MISSES);
    }
  }

  private static void forgetRemovals(DetectorContext context, String run) {
    context
        .rows()
        .all(REMOVALS)
        .forEach(
            (array, removal) -> {
              if (removal.culprit().writer().getRun().equals(run)) {
                context.rows().remove(REMOVALS, array);
              }
            });
  }

  private static void raise(DetectorContext context, Misses misses) {
    context.rows().put(MISSES, new Misses(misses.culprit(), misses.arrays(), true));
    List<String> arrays = misses.arrays().toList();
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .summary(
                "%s removed %s at %s and only then read it, so it got the fill value in place of the data."
                    .formatted(
                        misses.culprit(),
                        arrays.equals(List.of("")) ? "its data" : AlertPhrases.arrays(arrays),
                        misses.culprit().when()))
            .advice(
                "Restore it from a backup or make it again, and have the job load its source"
                    + " into memory first, or save to another path.")
            .evidence("cause", "read-back")
            .evidence("arrays", arrays);
    OverwriteAlerts.raise(context, misses.culprit(), SLOT, draft);
  }
}
