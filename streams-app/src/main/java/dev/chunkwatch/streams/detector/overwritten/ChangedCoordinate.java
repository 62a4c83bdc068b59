package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.ArrayContent;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.Overwriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * An append changed a coordinate along which nothing was appended, and so relabelled the data that
 * was there. In a store the Python hook sees that. In a file, two verdicts show it.
 */
public final class ChangedCoordinate implements Rule {
  private static final String SLOT = "coordinate/";
  private static final Table<Earlier> EARLIER = new Table<>("coordinates", Earlier.class);

  /** Who has opened the file since that verdict. */
  private static final Table<Overwriter> UPDATER = new Table<>("updater", Overwriter.class);

  record Values(long elements, long digest) {}

  /** What the last verdict found in a file: its coordinates by name, and how much other data. */
  record Earlier(Map<String, Values> coordinates, long dataElements) {
    static Earlier of(Inventory inventory) {
      Map<String, Values> coordinates = new TreeMap<>();
      long dataElements = 0;
      for (ArrayContent array : inventory.getArrays()) {
        Long digest = array.getDigest();
        if (digest != null && array.getStoredElements() > 0) {
          coordinates.put(array.getName(), new Values(array.getStoredElements(), digest));
        }
        dataElements += array.getCoordinate() ? 0 : array.getStoredElements();
      }
      return new Earlier(coordinates, dataElements);
    }
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DataNote.class, ChangedCoordinate::note);
    target.onEvent(Open.class, ChangedCoordinate::open);
    target.on(Verified.class, (step, verified) -> compare(step, verified.verdict()));
    target.on(Replaced.class, (step, renewed) -> forget(step));
  }

  private static void note(RuleContext step, WriterEvent<DataNote> act) {
    if (act.body().getAction() == DataAction.COORDINATE_CHANGED) {
      raise(step, Overwriter.of(step, act), act.body().getArray());
    }
  }

  private static void open(RuleContext step, WriterEvent<Open> act) {
    if (act.body().getAccess() == Access.UPDATE && step.rows().get(EARLIER) != null) {
      step.rows().put(UPDATER, Overwriter.of(step, act));
    }
  }

  private static void compare(RuleContext step, Verdict verdict) {
    Inventory inventory = verdict.getInventory();
    Earlier before = step.rows().get(EARLIER);
    Overwriter updater = step.rows().get(UPDATER);
    step.rows().remove(EARLIER);
    step.rows().remove(UPDATER);
    // A store's codecs may give equal values other bytes, as gzip does with its time stamp.
    if (inventory == null
        || inventory.getFileBytes() == 0
        || verdict.getOutcome() != Outcome.INTACT) {
      return;
    }
    Earlier now = Earlier.of(inventory);
    if (now.coordinates().size() > 1) {
      step.rows().put(EARLIER, now);
    }
    if (before != null && updater != null && now.dataElements() > before.dataElements()) {
      changed(before, now).forEach(name -> raise(step, updater, name));
    }
  }

  /** None unless another coordinate has grown, since filling a template is no append. */
  private static List<String> changed(Earlier before, Earlier now) {
    List<String> changed = new ArrayList<>();
    boolean appended = false;
    for (Map.Entry<String, Values> coordinate : before.coordinates().entrySet()) {
      Values old = coordinate.getValue();
      Values present = now.coordinates().getOrDefault(coordinate.getKey(), old);
      appended |= present.elements() > old.elements();
      if (present.elements() == old.elements() && present.digest() != old.digest()) {
        changed.add(coordinate.getKey());
      }
    }
    return appended ? changed : List.of();
  }

  private static void forget(RuleContext step) {
    step.rows().remove(EARLIER);
    step.rows().remove(UPDATER);
    step.alerts().resolveIf(ReplacedTarget.KIND, alert -> alert.getSeverity() == Severity.WARNING);
  }

  private static void raise(RuleContext step, Overwriter culprit, String array) {
    AlertDraft notice =
        AlertDraft.of(Severity.WARNING)
            .summary(
                "%s appended at %s and changed the coordinate %s, which also labels all earlier data."
                    .formatted(culprit, culprit.when(), array))
            .advice(
                "Unless that was meant, put the coordinate's old values back and write the appended"
                    + " part again, aligned with them.")
            .evidence("cause", "coordinate-changed")
            .evidence("arrays", List.of(array));
    culprit.raise(step, SLOT + array, notice);
  }
}
