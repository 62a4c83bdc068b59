package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.connectors.api.AlertChange;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The earlier states of alerts that have grown more severe or moved, by the incident that they are
 * now part of. Their trouble is not over until that incident is.
 */
final class SupersededAlerts {
  private final Map<String, List<Alert>> byIncident = new HashMap<>();

  /** {@code firing} must have the change already. */
  void note(AlertChange change, FiringAlertIndex firing) {
    Alert before = change.before();
    if (before == null || !change.supersedes()) {
      return;
    }
    List<Alert> earlier =
        byIncident.computeIfAbsent(change.after().getIncident(), incident -> new ArrayList<>());
    earlier.add(before);
    if (change.changesIncident() && firing.of(before.getIncident()).isEmpty()) {
      earlier.addAll(byIncident.getOrDefault(before.getIncident(), List.of()));
      byIncident.remove(before.getIncident());
    }
  }

  void forgetIfEnded(String incident, FiringAlertIndex firing) {
    if (firing.of(incident).isEmpty()) {
      byIncident.remove(incident);
    }
  }

  Map<String, List<Alert>> of(Collection<String> incidents) {
    Map<String, List<Alert>> found = new LinkedHashMap<>();
    for (String incident : incidents) {
      List<Alert> earlier = byIncident.get(incident);
      if (earlier != null) {
        found.put(incident, List.copyOf(earlier));
      }
    }
    return found;
  }
}
