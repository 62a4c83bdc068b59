package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The alerts that fire, by id and by incident. */
final class FiringAlertIndex {
  private final Map<String, Alert> byId = new HashMap<>();
  private final Map<String, Map<String, Alert>> byIncident = new LinkedHashMap<>();

  @Nullable Alert get(String id) {
    return byId.get(id);
  }

  Collection<Alert> of(String incident) {
    return byIncident.getOrDefault(incident, Map.of()).values();
  }

  List<Alert> all() {
    return byIncident.values().stream().flatMap(alerts -> alerts.values().stream()).toList();
  }

  void remove(Alert alert) {
    update(alert, false);
  }

  void update(Alert alert) {
    update(alert, alert.getState() == AlertState.FIRING);
  }

  private void update(Alert alert, boolean fires) {
    Alert before = fires ? byId.put(alert.getId(), alert) : byId.remove(alert.getId());
    if (before != null && !(fires && before.getIncident().equals(alert.getIncident()))) {
      byIncident.computeIfPresent(
          before.getIncident(),
          (incident, alerts) -> {
            alerts.remove(alert.getId());
            return alerts.isEmpty() ? null : alerts;
          });
    }
    if (fires) {
      byIncident
          .computeIfAbsent(alert.getIncident(), incident -> new LinkedHashMap<>())
          .put(alert.getId(), alert);
    }
  }
}
