package dev.chunkwatch.connectors.destination;

import static dev.chunkwatch.connectors.SampleAlerts.alert;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.SampleAlerts;
import dev.chunkwatch.connectors.delivery.DeliveryHarness;
import dev.chunkwatch.connectors.services.ConnectorTypes;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AlertDestinationsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          severity=Warning              | true
          severity=critical             | false
          kind=write-*, missing-close   | true
          kind=!missing-close           | false
          job=mc-??                     | true
          job=mc.17                     | false
          job=mc-*, !*-17               | false
          user=u2,u1                    | true
          user=u                        | false
          path=/scratch/mc/             | true
          path=/scratch/m               | false
          path=*.h5                     | true
          path=/                        | true
          path=/scratch, !/scratch/mc   | false
          """)
  void aRouteTakesWhatPassesItsFilters(String filter, boolean taken) {
    AlertRoute route = SampleAlerts.destination("type=jsonl", "file=/f", filter).route();

    assertThat(route.matches(alert("a", 1).setSeverity(Severity.WARNING).build())).isEqualTo(taken);
  }

  @ParameterizedTest
  @CsvSource({"path=*, true", "path=!/scratch, true", "path=/scratch, false"})
  void anAlertAboutANodeHasNoPath(String filter, boolean taken) {
    AlertRoute route = SampleAlerts.destination("type=jsonl", "file=/f", filter).route();

    assertThat(route.matches(alert("a", 1).setPath(null).setJob(null).build())).isEqualTo(taken);
  }

  @Test
  void whoWasToldOfAnAlertHearsItsEndWhateverItsJobHasBecome() {
    try (DeliveryHarness harness =
        new DeliveryHarness("type=webhook", "secret-file=/key", "job=mc-17")) {
      harness.publish(alert("a", 1));
      harness.publish(alert("other", 1).setJob("x"));
      harness.publish(alert("minor", 1).setSeverity(Severity.INFO));
      harness.advanceSeconds(10);
      harness.publish(SampleAlerts.resolved("a", 1).setJob("x"));
      harness.advanceSeconds(10);

      assertThat(harness.sent()).containsExactly("a 1/1", "a 1/0");
    }
  }

  @Test
  void theKindsAreThoseOfTheManual() throws IOException {
    assertThat(Files.readAllLines(Project.file("docs/alerts.md")))
        .filteredOn(line -> line.matches("## [a-z-]+"))
        .extracting(line -> line.substring(3))
        .as("the headings of docs/alerts.md, against AlertKind.ids()")
        .containsExactlyInAnyOrderElementsOf(AlertKind.ids());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          url=http://h                            | notify.a.type: it is missing
          type=slack                              | notify.a.url: it is missing; give it, or url-file
          type=webhook url=http://h               | notify.a.secret: it is missing; give it, or secret-file
          type=jsonl file=/f url=http://h         | notify.a.url: a destination of type jsonl does not take it
          type=slack url=http://h url-file=/u     | notify.a.url-file: give this or url, not both
          type=slack url-file=/u                  | notify.a.url-file: in /u, it is not an http:// or https:// address, or a list of them
          type=alertmanager url=http://h expire=1m | notify.a.expire: it must be at least twice resend
          """)
  void incompleteOrConflictingSettingsAreRefused(String settings, String line) {
    assertThatThrownBy(() -> SampleAlerts.destinations(settings.split(" "))).hasMessage(line);
  }

  @Test
  void aKeyMeansTheSameForEveryType() {
    Stream<Setting<?>> settings =
        ConnectorTypes.ALL.stream().flatMap(type -> type.settings().stream());

    assertThat(Stream.concat(AlertRoute.SETTINGS.stream(), settings).distinct().map(Setting::key))
        .as("keys; use the other type's Setting, or give yours another key")
        .doesNotHaveDuplicates();
  }

  @Test
  void eachReplicaIsADestinationOfItsOwn() {
    assertThat(SampleAlerts.destinations("type=alertmanager", "url=http://h1, http://h2").all())
        .extracting(AlertDestination::name)
        .containsExactly("a.1", "a.2");
  }
}
