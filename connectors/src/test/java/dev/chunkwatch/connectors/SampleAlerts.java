package dev.chunkwatch.connectors;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.api.AlertChange;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Alerts, and a destination called {@code a}. */
public final class SampleAlerts {
  public static final Instant FIRED = Instant.parse("2026-03-01T10:00:00Z");
  public static final String KEY = "whsec_" + "MfKQ9r8G".repeat(4);

  private SampleAlerts() {}

  public static Alert.Builder alert(String incident, int file) {
    return Alert.newBuilder()
        .setId(incident + "/" + file)
        .setIncident(incident)
        .setKind("missing-close")
        .setSeverity(Severity.CRITICAL)
        .setState(AlertState.FIRING)
        .setJob("mc-17")
        .setUser("u1")
        .setPath("/scratch/mc/%d.h5".formatted(file))
        .setSummary("The writer was killed.")
        .setAdvice("Salvage it.")
        .setEvidence("{\"pid\":7}")
        .setFiredAt(FIRED)
        .setUpdatedAt(FIRED);
  }

  public static Alert.Builder resolved(String incident, int file) {
    return alert(incident, file).setState(AlertState.RESOLVED).setUpdatedAt(FIRED.plusSeconds(90));
  }

  /** Each file of a secret holds {@link #KEY} and a line break. */
  public static AlertDestinations destinations(String... settings) {
    Map<String, String> given = new HashMap<>();
    Arrays.stream(settings)
        .map(setting -> setting.split("=", 2))
        .forEach(parts -> given.put("notify.a." + parts[0], parts[1]));
    return new AlertDestinations(new Settings(given), file -> KEY + "\r\n");
  }

  public static AlertDestination destination(String... settings) {
    return destinations(settings).all().get(0);
  }

  /** The message for an alert that has just fired. */
  public static Notification fired(Alert.Builder alert) {
    return new Notification(
        List.of(new AlertChange(0, null, alert.build())), List.of(alert.build()), Map.of());
  }

  public static JsonNode json(String text) {
    try {
      return new ObjectMapper().readTree(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
