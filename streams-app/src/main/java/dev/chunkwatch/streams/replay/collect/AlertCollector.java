package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.Excerpt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects the alerts of a selection, and their changes. */
public final class AlertCollector {
  private static final int MAX_CHANGES = 500;

  private final ReplaySelection selection;
  private final Map<String, Alert> first = new LinkedHashMap<>();
  private final Map<String, Alert> latest = new LinkedHashMap<>();
  private final HeadAndTail<Alert> changes = new HeadAndTail<>(MAX_CHANGES);

  public AlertCollector(ReplaySelection selection) {
    this.selection = selection;
  }

  /** Returns true if the alert is selected and is new, or has changed its state or severity. */
  public boolean add(Alert alert) {
    if (!selection.covers(alert)) {
      // Forget it: it may have passed to another job, and would otherwise seem to fire for ever.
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

  /** Forgets the alert of a renamed target. It is added again if the new path is selected. */
  void release(Alert alert) {
    if (selection.job() == null) {
      latest.remove(alert.getId());
    }
  }

  /** The latest state of each alert that changed in the selected time. */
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
