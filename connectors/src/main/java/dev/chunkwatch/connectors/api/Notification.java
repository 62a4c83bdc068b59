package dev.chunkwatch.connectors.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * What a connector is given to send.
 *
 * @param changes oldest first; empty in a periodic resend
 * @param firing all firing alerts of the incidents that the changes touch
 * @param superseded by each of those incidents, the earlier states that it has {@linkplain
 *     AlertChange#supersedes superseded}; empty in a grouped notification
 */
public record Notification(
    List<AlertChange> changes, List<Alert> firing, Map<String, List<Alert>> superseded) {
  public static final String TEST_KIND = "test";

  /** The made-up alert that {@code chunkwatch test-alert} sends. */
  public static Notification test(Severity severity, String user, String host) {
    String id = "test-" + UUID.randomUUID();
    Instant now = Instant.now();
    Alert alert =
        Alert.newBuilder()
            .setId(id)
            .setIncident(id)
            .setKind(TEST_KIND)
            .setSeverity(severity)
            .setState(AlertState.FIRING)
            .setSummary("This is a test alert, sent by %s on %s.".formatted(user, host))
            .setAdvice("Nothing: no data is at risk.")
            .setEvidence("{}")
            .setUser(user)
            .setHost(host)
            .setFiredAt(now)
            .setUpdatedAt(now)
            .build();
    return new Notification(List.of(new AlertChange(0, null, alert)), List.of(alert), Map.of());
  }

  /** Equal for equal changes, whichever notifier sends them, so a receiver can drop repeats. */
  public String id() {
    String news =
        changes.stream()
            .map(change -> change.after().getId() + "@" + change.offset())
            .collect(joining(" "));
    return UUID.nameUUIDFromBytes(news.getBytes(UTF_8)).toString();
  }
}
