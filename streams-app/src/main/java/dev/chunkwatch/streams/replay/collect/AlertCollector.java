package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.Excerpt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The alerts of a selection, as they change. */
public final class AlertCollector {
  private static final int MAX_CHANGES = 500;

  private final ReplaySelection selection;
  private final Map<String, Alert> first = new LinkedHashMap<>();
  private final Map<String, Alert> latest = new LinkedHashMap<>();
  private final HeadAndTail<Alert> changes = new HeadAndTail<>(MAX_CHANGES);

  public AlertCollector(ReplaySelection selection) {
    this.selection = selection;
  }

  /** Returns whether this is news: an alert of the selection that fires, worsens or resolves. */
  public boolean add(Alert alert) {
    if (!selection.covers(alert)) {
      // It may have become another job's, and would otherwise seem to fire for ever.
      latest.remove(alert.getId());
      return false;
    }
    first.putIfAbsent(alert.getId(), alert);
    Alert old = latest.put(alert.getId(), alert);
    if (!selection.isTooEarly(alert.getUpdatedAt())) {
      changes.add(alert);
    }
    return old == null
        || old.getState() != alert.getState()
        || old.getSeverity() != alert.getSeverity();
  }

  /** An alert has left with its renamed target, and is added again if the new path is selected. */
  void release(Alert alert) {
    if (selection.job() == null) {
      latest.remove(alert.getId());
    }
  }

  /** The latest state of each that has changed in the selected time. */
  List<Alert> latest() {
    return latest.values().stream().filter(a -> !selection.isTooEarly(a.getUpdatedAt())).toList();
  }

  /** The same alerts as they first fired. */
  public List<Alert> first() {
    return latest().stream().map(a -> first.getOrDefault(a.getId(), a)).toList();
  }

  Excerpt<Alert> changes() {
    return changes.excerpt();
  }
}
