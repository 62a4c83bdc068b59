package dev.chunkwatch.queries.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Unrepaired;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GateTest {
  @ParameterizedTest
  @CsvSource({
    "missing-close, CRITICAL, CLOSED_BY_HAND, FAILED",
    "missing-close, CRITICAL, DELETED, FAILED",
    "missing-close, CRITICAL, , PASSED",
    "capture-gap, WARNING, CLOSED_BY_HAND, UNSURE",
    "excluded, INFO, CLOSED_BY_HAND, UNSURE",
    "open-storm, WARNING, CLOSED_BY_HAND, PASSED"
  })
  void aResolvedAlertCountsUntilItsFaultIsRepaired(
      String kind, Severity severity, Unrepaired how, GateOutcome outcome) {
    Alert alert = resolved(kind, severity).setUnrepaired(how).build();

    assertThat(new Gate(List.of(), List.of(alert), List.of(), true).outcome()).isEqualTo(outcome);
  }

  @Test
  void aCountThatTheFirstReleaseStoredIsStillRead() {
    Alert alert =
        resolved("incomplete-output", Severity.CRITICAL)
            .setEvidence("{\"glob\": \"/out/*.h5\", \"expected\": 3, \"found\": 2}")
            .build();

    assertThat(FileCount.in(alert).map(FileCount::describe)).contains("/out/*.h5: 2 of 3 found");
  }

  @ParameterizedTest
  @CsvSource({"1, true, true", "1, false, false", "2, true, false"})
  void aFinishedJobThatWroteFewerThanExpectedSaysWhatElseCounts(
      long written, boolean over, boolean told) {
    String line = JobStatus.describe(new Progress("/out/*.h5", 2L, written), over);

    assertThat(line).startsWith("/out/*.h5: " + written + " of 2 written");
    assertThat(line.contains("files from elsewhere")).isEqualTo(told);
  }

  private static Alert.Builder resolved(String kind, Severity severity) {
    return Alert.newBuilder()
        .setId("a")
        .setIncident("i")
        .setKey("job:mc")
        .setKind(kind)
        .setSeverity(severity)
        .setState(AlertState.RESOLVED)
        .setSummary("It happened.")
        .setAdvice("")
        .setEvidence("{}")
        .setFiredAt(Instant.EPOCH)
        .setUpdatedAt(Instant.EPOCH);
  }
}
