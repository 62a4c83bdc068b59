package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.JobId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The firing alerts that their user has been told of. They cover later alerts that are no more
 * severe and have the same cause: the same incident, or the same kind in another task of an array.
 */
final class ToldAlerts {
  private final Map<String, Set<Cause>> byId = new HashMap<>();
  private final Map<Cause, Integer> counts = new HashMap<>();

  private record Cause(String user, String name, Severity severity) {}

  boolean covers(Alert alert) {
    return causes(alert, alert.getSeverity()).stream().anyMatch(counts::containsKey);
  }

  void add(Alert alert) {
    Set<Cause> known = byId.computeIfAbsent(alert.getId(), id -> new HashSet<>());
    for (Severity severity : Severity.values()) {
      if (severity.compareTo(alert.getSeverity()) <= 0) {
        for (Cause cause : causes(alert, severity)) {
          if (known.add(cause)) {
            counts.merge(cause, 1, Integer::sum);
          }
        }
      }
    }
  }

  void remove(Alert alert) {
    for (Cause cause : byId.getOrDefault(alert.getId(), Set.of())) {
      counts.computeIfPresent(cause, (same, count) -> count == 1 ? null : count - 1);
    }
    byId.remove(alert.getId());
  }

  private static List<Cause> causes(Alert alert, Severity severity) {
    String user = String.valueOf(alert.getUser());
    Cause itself = new Cause(user, "alert " + alert.getId(), severity);
    Cause incident = new Cause(user, "incident " + alert.getIncident(), severity);
    if (alert.getTask() == null) {
      return List.of(itself, incident);
    }
    // Under PBS, what follows a slash differs from task to task.
    String submission = alert.getSubmission().replaceFirst("/.*", "");
    String array = "array %s %s %s".formatted(JobId.of(alert), submission, alert.getKind());
    return List.of(itself, incident, new Cause(user, array, severity));
  }
}
