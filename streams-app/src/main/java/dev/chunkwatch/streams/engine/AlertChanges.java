package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What one transaction publishes of its key's alerts. */
final class AlertChanges {
  private final KeyTransaction transaction;

  /** By id: the latest state of each alert that has changed. */
  private final Map<String, Alert> changed = new LinkedHashMap<>();

  private final List<Alert> repeated = new ArrayList<>();

  AlertChanges(KeyTransaction transaction) {
    this.transaction = transaction;
  }

  /** Keeps only an alert's last change, unless it fires and resolves in one transaction. */
  void add(Alert alert) {
    Alert earlier = changed.put(alert.getId(), alert);
    if (earlier != null
        && earlier.getState() != alert.getState()
        && earlier.getFiredAt().equals(transaction.timestamp)) {
      transaction.output(new EngineOutput.AlertChange(earlier));
    }
  }

  void repeat(Alert alert) {
    repeated.add(alert);
  }

  List<Alert> changed() {
    return changed.isEmpty() ? List.of() : List.copyOf(changed.values());
  }

  void publish() {
    for (Alert alert : repeated) {
      if (!changed.containsKey(alert.getId())) {
        transaction.output(new EngineOutput.AlertRepeat(alert));
      }
    }
    changed.values().forEach(alert -> transaction.output(new EngineOutput.AlertChange(alert)));
  }
}
