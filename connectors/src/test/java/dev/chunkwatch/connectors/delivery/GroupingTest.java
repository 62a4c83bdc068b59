package dev.chunkwatch.connectors.delivery;

import static dev.chunkwatch.connectors.SampleAlerts.alert;
import static dev.chunkwatch.connectors.SampleAlerts.resolved;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.SampleAlerts;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class GroupingTest {
  private static final Acknowledgement ACK = new Acknowledgement("u2", "", SampleAlerts.FIRED);

  @AutoClose private final DeliveryHarness office = DeliveryHarness.webhook();

  @Test
  void fiveThousandFilesThatTrickleInAreOneMessage() {
    for (int file = 0; file < 5000; file++) {
      office.publish(alert("kill", file));
      office.pass(file % 500 == 0 ? 4 : 0);
    }
    office.pass(600);

    assertThat(office.told()).containsExactly("kill 5000/5000");
    assertThat(office.messages().get(0).at("/data/alerts")).hasSize(20);
  }

  @Test
  void anIncidentThatNeverFallsQuietIsToldAfterAMinuteAndThenEveryFive() {
    for (int file = 0; file < 400; file++) {
      office.publish(alert("rot", file));
      office.pass(1);
    }

    assertThat(office.told()).containsExactly("rot 61/61", "rot 300/361");
  }

  @Test
  void evidenceVerdictsAndAcknowledgementsDisturbNobody() {
    office.publish(alert("kill", 1));
    office.publish(alert("kill", 1).setVerdict(Outcome.INCOMPLETE));
    office.pass(10);
    office.publish(alert("kill", 1).setEvidence("{}").setVerdict(Outcome.DAMAGED));
    office.publish(alert("kill", 1).setAcknowledgement(ACK));
    office.publish(resolved("old", 1).setAcknowledgement(ACK));
    office.pass(600);
    office.restart();
    office.publish(alert("kill", 1).setSummary("Other words."));
    office.pass(600);

    assertThat(office.told()).containsExactly("kill 1/1");
    assertThat(office.messages().get(0).at("/data/alerts/0/verdict").asText())
        .isEqualTo("incomplete");
  }

  @Test
  void aHigherSeverityANewKindTheEndAndAReturnAreNotHeld() {
    for (var alert :
        List.of(
            alert("a", 1).setSeverity(Severity.WARNING),
            alert("a", 1),
            alert("a", 2).setKind("write-failed"))) {
      office.publish(alert);
      office.pass(6);
    }
    office.publish(resolved("a", 1));
    office.pass(6);
    office.publish(resolved("a", 2).setKind("write-failed"));
    office.pass(6);
    office.publish(alert("a", 3));
    office.pass(6);

    assertThat(office.told()).containsExactly("a 1/1", "a 1/1", "a 1/2", "a 2/0", "a 1/1");
  }

  @Test
  void whatResolvedBeforeItWasToldIsStillTold() {
    office.publish(alert("blip", 1));
    office.publish(resolved("blip", 1));
    office.pass(10);

    assertThat(office.told()).containsExactly("blip 1/0");
    assertThat(office.messages().get(0).get("type").asText()).isEqualTo("incident.resolved");
  }

  @Test
  void aWarningThatAKillTakesOverIsNotCalledResolved() {
    office.publish(alert("slow", 1).setSeverity(Severity.WARNING));
    office.pass(10);
    office.publish(alert("slow", 2).setSeverity(Severity.WARNING));
    office.publish(alert("slow", 1).setIncident("kill"));
    office.publish(alert("slow", 2).setIncident("kill"));
    office.pass(600);

    assertThat(office.told()).containsExactly("slow 1/1", "kill 2/2");
    assertThat(office.messages().get(1).at("/data/replaces")).hasToString("[\"slow\"]");
  }

  @Test
  void aRestartSendsWhatWasHeldAndNotWhatPassedIt() {
    office.publish(alert("held", 1));
    office.pass(10);
    office.publish(alert("held", 2));
    office.publish(alert("passed", 1));
    office.publish(alert("held", 3));
    office.pass(10);
    office.restart();
    office.restart();
    office.pass(600);

    assertThat(office.told()).containsExactly("held 1/1", "passed 1/1", "held 2/3");
  }

  @Test
  void aBookmarkOfManyIncidentsFitsKafkasMetadataAndForgetsNone() {
    long large = 100_000_000_000_000_000L;
    List<Long> owed = LongStream.range(large, large + 1000).boxed().toList();

    var committed = new DeliveryCheckpoint(large + 5000, owed).toCommit();

    DeliveryCheckpoint read = DeliveryCheckpoint.of(committed);
    assertThat(committed.metadata()).hasSizeLessThan(4096);
    assertThat(committed.offset()).isEqualTo(large);
    assertThat(read.earlier()).isNotEmpty();
    assertThat(owed).allMatch(offset -> offset >= read.from() || read.earlier().contains(offset));
  }
}
