package dev.chunkwatch.queries.alerts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AlertFilterTest {
  private static final Instant NOW = Instant.parse("2026-03-02T12:00:00Z");

  static AlertFilter filter(Map<String, String> given) {
    return new AlertFilter(given, "--", Clock.fixed(NOW, ZoneOffset.UTC));
  }

  /** A critical one of Ada's that has just fired. */
  static Alert.Builder alert(String id, String kind, String path) {
    return Alert.newBuilder()
        .setId(id)
        .setIncident(id)
        .setKind(kind)
        .setSeverity(Severity.CRITICAL)
        .setState(AlertState.FIRING)
        .setJob("sim")
        .setUser("ada")
        .setCluster("-")
        .setPath(path)
        .setKey("target::" + path)
        .setSummary("")
        .setAdvice("")
        .setEvidence("{}")
        .setFiredAt(NOW)
        .setUpdatedAt(NOW);
  }

  @ParameterizedTest
  @CsvSource({
    "user, ada, ac",
    "user, bob, b",
    "job, sim, ab",
    "since, 2h, ac",
    "since, yesterday, abc",
    "state, Firing, ac",
    "state, resolved, b",
    "severity, warning, c",
    "kind, write-conflict, b",
    "incident, a, a",
    "path, /, ab",
    "path, /data/run1, a",
    "path, /data//./run1/, a",
    "path, /data/run1/a.h5, a",
    "path, /data/run10/b.zarr/t/0.0, b",
    "path, /data/run, ''"
  })
  void eachFilterSelects(String name, String value, String ids) {
    List<Alert> alerts =
        List.of(
            alert("a", "missing-close", "/data/run1/a.h5").build(),
            alert("b", "write-conflict", "/data/run10/b.zarr")
                .setUser("bob")
                .setState(AlertState.RESOLVED)
                .setFiredAt(NOW.minusSeconds(86_400))
                .build(),
            alert("c", "agent-lost", "")
                .setPath(null)
                .setJob(null)
                .setSeverity(Severity.WARNING)
                .build());

    var found = alerts.stream().filter(filter(Map.of(name, value))).map(Alert::getId);

    assertThat(found.collect(Collectors.joining())).isEqualTo(ids);
  }

  @ParameterizedTest
  @CsvSource({
    "kind, missing_close, missing-close",
    "state, open, 'firing, resolved'",
    "severity, high, 'info, warning, critical'",
    "since, soon, yesterday or 2h",
    "path, data, absolute"
  })
  void aWrongValueIsToldWhatIsAccepted(String name, String value, String accepted) {
    assertThatThrownBy(() -> filter(Map.of(name, value)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("--" + name, "'" + value + "'", accepted);
  }
}
