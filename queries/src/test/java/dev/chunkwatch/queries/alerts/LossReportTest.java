package dev.chunkwatch.queries.alerts;

import static dev.chunkwatch.queries.alerts.AlertFilterTest.alert;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.queries.alerts.LossReport.Group;
import dev.chunkwatch.queries.alerts.LossReport.Grouping;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LossReportTest {
  @Test
  void aFileWithSeveralAlertsCountsOnceInEachGroupAndInTheTotal() {
    Alert.Builder[] alerts = {
      alert("1", "missing-close", "/a").setIncident("kill").setBytesAtRisk(100L),
      alert("2", "unflushed-swmr", "/a").setIncident("kill").setBytesAtRisk(60L),
      alert("3", "missing-close", "/b").setUser("bob").setMount("/").setBytesAtRisk(500L)
    };

    assertThat(report(Grouping.USER, alerts).groups())
        .containsExactly(
            new Group("bob", 1, 1, 1, 1, 500, 0), new Group("ada", 1, 1, 1, 1, 100, 0));
    assertThat(report(Grouping.MOUNT, alerts).groups()).map(Group::name).containsExactly("/", null);
    LossReport byKind = report(Grouping.KIND, alerts);
    assertThat(byKind.groups()).map(Group::bytesLost).containsExactly(600L, 60L);
    assertThat(byKind.total()).isEqualTo(new Group(null, 2, 2, 2, 2, 600, 0));
  }

  @Test
  void onlyACriticalFaultLosesBytesAndARewriteDoesNotUndoThat() {
    LossReport report =
        report(
            Grouping.USER,
            alert("rewritten", "missing-close", "/a")
                .setState(AlertState.RESOLVED)
                .setBytesAtRisk(1L),
            alert("node back", "missing-close", "/b")
                .setState(AlertState.RESOLVED)
                .setBytesAtRisk(0L),
            alert("returned", "close-hang", "/c").setState(AlertState.RESOLVED).setBytesAtRisk(10L),
            alert("hanging", "close-hang", "/d").setBytesAtRisk(100L),
            alert("flushed", "unflushed-swmr", "/e")
                .setSeverity(Severity.WARNING)
                .setState(AlertState.RESOLVED)
                .setBytesAtRisk(1000L),
            alert("waiting", "unflushed-swmr", "/f")
                .setSeverity(Severity.WARNING)
                .setBytesAtRisk(10_000L),
            alert("replaced", "overwritten", "/g").setSeverity(Severity.INFO).setBytesAtRisk(7L));

    assertThat(report.total()).isEqualTo(new Group(null, 6, 4, 2, 1, 1, 10_100));
  }

  private static LossReport report(Grouping by, Alert.Builder... alerts) {
    return LossReport.of(
        Stream.of(alerts).map(Alert.Builder::build).toList(), AlertFilterTest.filter(Map.of()), by);
  }
}
