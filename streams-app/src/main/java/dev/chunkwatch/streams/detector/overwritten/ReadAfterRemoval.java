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
import dev.chunkwatch.streams.engine.EventTime;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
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
public final class ReadAfterRemoval implements Rule {
  private static final String SLOT = "read-back";

  /** In place of an array's name: the whole store, which was moved away. */
  private static final String ALL = "/";

  /** By array; a file counts as one array with an empty name. */
  private static final Table<Removal> REMOVALS = new Table<>("array-removal", Removal.class);

  private static final Table<Misses> MISSES = new Table<>("stale-misses", Misses.class);

  /** {@code copied} once an array object from before the removal has gone to another process. */
  record Removal(Overwriter culprit, EventTime at, boolean copied) {}

  /** {@code told} unless a miss has come since the alert was last raised. */
  record Misses(Overwriter culprit, ArrayNames arrays, boolean told) {}

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DataNote.class, ReadAfterRemoval::note);
    target.onEvent(ChunkWrite.class, (step, act) -> wrote(step, act.writer()));
    target.on(Signal.Finished.class, (step, finished) -> closed(step, finished.session().writer));
    target.on(Leaving.class, (step, leaving) -> leave(step, leaving.act()));
    target.on(Replacing.class, (step, replacing) -> replace(step, replacing.act()));
    target.on(RunOver.class, (step, over) -> forgetRemovals(step, over.getRun()));
  }

  static boolean isFiring(RuleContext step) {
    return step.alerts().isFiring(ReplacedTarget.KIND, SLOT);
  }

  private static void note(RuleContext step, WriterEvent<DataNote> act) {
    String array = act.body().getArray();
    switch (act.body().getAction()) {
      case DISCARDED -> {
        resolveUnlessBy(step, act.writer());
        remove(step, array, act);
      }
      case FILL_WRITTEN -> wrote(step, act.writer());
      case COPIED -> {
        Removal removal = removalOf(step, array, act.writer());
        if (removal != null && openedBefore(act, removal)) {
          step.rows().put(REMOVALS, array, new Removal(removal.culprit(), removal.at(), true));
        }
      }
      case MISSED, MISSED_BY_COPY -> {
        Removal removal = removalOf(step, array, act.writer());
        boolean own = act.body().getAction() == DataAction.MISSED;
        if (removal != null && (own ? openedBefore(act, removal) : removal.copied())) {
          missed(step, array, removal.culprit());
        }
      }
      default -> {}
    }
  }

  private static void leave(RuleContext step, WriterEvent<?> act) {
    if (TrackedTarget.of(step).family == Family.ZARR || !TrackedTarget.of(step).known) {
      remove(step, ALL, act);
    }
  }

  private static void remove(RuleContext step, String array, WriterEvent<?> act) {
    step.rows().put(REMOVALS, array, new Removal(Overwriter.of(step, act), act.moment(), false));
  }

  private static @Nullable Removal removalOf(RuleContext step, String array, Writer reader) {
    return Stream.of(array, ALL)
        .map(name -> step.rows().get(REMOVALS, name))
        .filter(removal -> removal != null && removal.culprit().ranWith(reader))
        .findFirst()
        .orElse(null);
  }

  private static boolean openedBefore(WriterEvent<DataNote> act, Removal removal) {
    return act.moment().plus(Duration.ofNanos(-act.body().getAge())).surelyBefore(removal.at());
  }

  private static void missed(RuleContext step, String array, Overwriter culprit) {
    resolveUnlessBy(step, culprit.writer());
    Misses old = step.rows().get(MISSES);
    Misses misses =
        old == null
            ? new Misses(culprit, new ArrayNames(), false)
            : new Misses(old.culprit(), old.arrays(), false);
    misses.arrays().add(array);
    step.rows().put(MISSES, misses);
    // With nothing at the path, whatever the job computes from this read goes elsewhere.
    if (!TrackedTarget.of(step).exists() && step.rows().get(REMOVALS, ALL) == null) {
      raise(step, misses);
    }
  }

  /** A job that only looks at a finished store through its old array object harms nothing. */
  private static void wrote(RuleContext step, Writer writer) {
    Misses misses = step.rows().get(MISSES);
    if (misses != null && !misses.told() && misses.culprit().ranWith(writer)) {
      raise(step, misses);
    }
  }

  /** A file's miss is reported only while it is being saved, so its close stands for the writes. */
  private static void closed(RuleContext step, Writer writer) {
    if (TrackedTarget.of(step).family != Family.ZARR) {
      wrote(step, writer);
    }
  }

  private static void replace(RuleContext step, WriterEvent<?> act) {
    resolveUnlessBy(step, act.writer());
    if (act.body() instanceof RenameFrom) {
      step.rows().clear(REMOVALS);
    }
    // A run that saves the store yet again has resolved the alert, and mended nothing.
    Misses misses = step.rows().get(MISSES);
    if (misses != null && !isFiring(step) && (misses.told() || act.body() instanceof RenameFrom)) {
      Overwriter first = misses.culprit();
      Overwriter again =
          new Overwriter(act.id(), first.writer(), first.when(), first.previousJob());
      raise(step, new Misses(again, misses.arrays(), true));
    }
  }

  private static void resolveUnlessBy(RuleContext step, Writer writer) {
    Misses misses = step.rows().get(MISSES);
    if (misses == null || !misses.culprit().ranWith(writer)) {
      step.alerts().resolve(ReplacedTarget.KIND, SLOT);
      step.rows().remove(MISSES);
    }
  }

  private static void forgetRemovals(RuleContext step, String run) {
    step.rows()
        .all(REMOVALS)
        .forEach(
            (array, removal) -> {
              if (removal.culprit().writer().getRun().equals(run)) {
                step.rows().remove(REMOVALS, array);
              }
            });
  }

  private static void raise(RuleContext step, Misses misses) {
    step.rows().put(MISSES, new Misses(misses.culprit(), misses.arrays(), true));
    List<String> arrays = misses.arrays().toList();
    AlertDraft notice =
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
    misses.culprit().raise(step, SLOT, notice);
  }
}
