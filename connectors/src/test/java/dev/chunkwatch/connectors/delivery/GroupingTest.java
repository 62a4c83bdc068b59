package dev.chunkwatch.connectors.delivery;

import static dev.chunkwatch.connectors.SampleAlerts.alert;
import static dev.chunkwatch.connectors.SampleAlerts.resolved;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.SampleAlerts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class GroupingTest {
  private static final Acknowledgement ACK = new Acknowledgement("u2", "", SampleAlerts.FIRED);

  @AutoClose private final DeliveryHarness harness = DeliveryHarness.webhook();

  @Test
  void fiveThousandFilesThatTrickleInAreOneMessage() {
    for (int file = 0; file < 5000; file++) {
      harness.publish(alert("kill", file));
      harness.advanceSeconds(file % 500 == 0 ? 4 : 0);
    }
    harness.advanceSeconds(600);

    assertThat(harness.sent()).containsExactly("kill 5000/5000");
    assertThat(harness.messages().get(0).at("/data/alerts")).hasSize(20);
  }

  @Test
  void anIncidentThatNeverFallsQuietIsToldAfterAMinuteAndThenEveryFive() {
    for (int file = 0; file < 400; file++) {
      harness.publish(alert("rot", file));
      harness.advanceSeconds(1);
    }

    assertThat(harness.sent()).containsExactly("rot 61/61", "rot 300/361");
  }

  @Test
  void evidenceVerdictsAndAcknowledgementsDisturbNobody() {
    harness.publish(alert("kill", 1));
    harness.publish(alert("kill", 1).setVerdict(Outcome.INCOMPLETE));
    harness.advanceSeconds(10);
    harness.publish(alert("kill", 1).setEvidence("{}").setVerdict(Outcome.DAMAGED));
    harness.publish(alert("kill", 1).setAcknowledgement(ACK));
    harness.publish(resolved("old", 1).setAcknowledgement(ACK));
    harness.advanceSeconds(600);
    harness.restart();
    harness.publish(alert("kill", 1).setSummary("Other words."));
    harness.advanceSeconds(600);

    assertThat(harness.sent()).containsExactly("kill 1/1");
    assertThat(harness.messages().get(0).at("/data/alerts/0/verdict").asText())
        .isEqualTo("incomplete");
  }

  @Test
  void aHigherSeverityANewKindTheEndAndAReturnAreNotHeld() {
    for (var alert :
        List.of(
            alert("a", 1).setSeverity(Severity.WARNING),
            alert("a", 1),
            alert("a", 2).setKind("write-failed"))) {
      harness.publish(alert);
      harness.advanceSeconds(6);
    }
    harness.publish(resolved("a", 1));
    harness.advanceSeconds(6);
    harness.publish(resolved("a", 2).setKind("write-failed"));
    harness.advanceSeconds(6);
    harness.publish(alert("a", 3));
    harness.advanceSeconds(6);

    assertThat(harness.sent()).containsExactly("a 1/1", "a 1/1", "a 1/2", "a 2/0", "a 1/1");
  }

  @Test
  void whatResolvedBeforeItWasToldIsStillTold() {
    harness.publish(alert("blip", 1));
    harness.publish(resolved("blip", 1));
    harness.advanceSeconds(10);

    assertThat(harness.sent()).containsExactly("blip 1/0");
    assertThat(harness.messages().get(0).get("type").asText()).isEqualTo("incident.resolved");
  }

  @Test
  void aWarningThatAKillTakesOverIsNotCalledResolved() {
    harness.publish(alert("slow", 1).setSeverity(Severity.WARNING));
    harness.advanceSeconds(10);
    harness.publish(alert("slow", 2).setSeverity(Severity.WARNING));
    harness.publish(alert("slow", 1).setIncident("kill"));
    harness.publish(alert("slow", 2).setIncident("kill"));
    harness.advanceSeconds(600);

    assertThat(harness.sent()).containsExactly("slow 1/1", "kill 2/2");
    assertThat(harness.messages().get(1).at("/data/replaces")).hasToString("[\"slow\"]");
  }

  @Test
  void aRestartSendsWhatWasHeldAndNotWhatPassedIt() {
    harness.publish(alert("held", 1));
    harness.advanceSeconds(10);
    harness.publish(alert("held", 2));
    harness.publish(alert("passed", 1));
    harness.publish(alert("held", 3));
    harness.advanceSeconds(10);
    harness.restart();
    harness.restart();
    harness.advanceSeconds(600);

    assertThat(harness.sent()).containsExactly("held 1/1", "passed 1/1", "held 2/3");
  }

  @Test
  void aCheckpointOfManyIncidentsFitsKafkasMetadataAndForgetsNone() {
    long large = 100_000_000_000_000_000L;
    List<Long> owed = LongStream.range(large, large + 1000).boxed().toList();

    Map<String, Long> held = new HashMap<>();
    owed.forEach(offset -> held.put("%012x".formatted(offset - large), offset));

    var committed = new DeliveryCheckpoint(large + 5000, owed, held).toCommit();

    DeliveryCheckpoint read = DeliveryCheckpoint.of(committed);
    assertThat(committed.metadata()).hasSizeLessThanOrEqualTo(4096);
    assertThat(read.held()).containsEntry("000000000000", large).containsKey("0");
    assertThat(committed.offset()).isEqualTo(large);
    assertThat(read.earlier()).isNotEmpty();
    assertThat(owed).allMatch(offset -> offset >= read.from() || read.earlier().contains(offset));
  }
}
