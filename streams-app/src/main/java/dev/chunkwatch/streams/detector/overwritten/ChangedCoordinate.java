package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.ArrayContent;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.content.Overwriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * An append changed a coordinate along which nothing was appended, and so relabelled the data that
 * was there. In a store the Python hook sees that. In a file, two verdicts show it.
 */
final class ChangedCoordinate {
  private static final String SLOT = "coordinate/";
  private static final PrivateTable<Earlier> EARLIER =
      new PrivateTable<>("coordinates", Earlier.class);

  /** Who has opened the file since that verdict. */
  private static final PrivateTable<Overwriter> UPDATER =
      new PrivateTable<>("updater", Overwriter.class);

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

  private ChangedCoordinate() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DataNote.class, ChangedCoordinate::note);
    target.onEvent(Open.class, ChangedCoordinate::open);
    target.on(Signal.Reviewed.class, (context, reviewed) -> compare(context, reviewed.verdict()));
    target.on(Replaced.class, (context, replaced) -> forget(context));
  }

  private static void note(DetectorContext context, WriterEvent<DataNote> event) {
    if (event.body().getAction() == DataAction.COORDINATE_CHANGED) {
      raise(context, Overwriter.of(context, event), event.body().getArray());
    }
  }

  private static void open(DetectorContext context, WriterEvent<Open> event) {
    if (event.body().getAccess() == Access.UPDATE && context.rows().get(EARLIER) != null) {
      context.rows().put(UPDATER, Overwriter.of(context, event));
    }
  }

  private static void compare(DetectorContext context, Verdict verdict) {
    Inventory inventory = verdict.getInventory();
    Earlier before = context.rows().get(EARLIER);
    Overwriter updater = context.rows().get(UPDATER);
    context.rows().remove(EARLIER);
    context.rows().remove(UPDATER);
    // A store's codecs may give equal values other bytes, as gzip does with its time stamp.
    if (inventory == null || inventory.getFileBytes() == 0 || !Verdicts.isSound(verdict)) {
      return;
    }
    Earlier now = Earlier.of(inventory);
    if (now.coordinates().size() > 1) {
      context.rows().put(EARLIER, now);
    }
    if (before != null && updater != null && now.dataElements() > before.dataElements()) {
      changed(before, now).forEach(name -> raise(context, updater, name));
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

  private static void forget(DetectorContext context) {
    context.rows().remove(EARLIER);
    context.rows().remove(UPDATER);
    context
        .alerts()
        .resolveIf(
            alert -> alert.getSeverity() == Severity.WARNING, "The target was written anew.");
  }

  private static void raise(DetectorContext context, Overwriter culprit, String array) {
    AlertDraft draft =
        AlertDraft.of(Severity.WARNING)
            .summary(
                "%s appended at %s and changed the coordinate %s, which also labels all earlier data."
                    .formatted(culprit, culprit.when(), array))
            .advice(
                "Unless that was meant, put the coordinate's old values back and write the appended"
                    + " part again, aligned with them.")
            .evidence("cause", "coordinate-changed")
            .evidence("arrays", List.of(array));
    OverwriteAlerts.raise(context, culprit, SLOT + array, draft);
  }
}
