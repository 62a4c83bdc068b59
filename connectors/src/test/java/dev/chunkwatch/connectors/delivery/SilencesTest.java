package dev.chunkwatch.connectors.delivery;

import static dev.chunkwatch.connectors.SampleAlerts.alert;
import static dev.chunkwatch.connectors.SampleAlerts.resolved;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.testing.MailServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SilencesTest {
  @AutoClose private final DeliveryHarness harness = DeliveryHarness.webhook();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatStillFiresAtTheEndIsSentThenAndNothingTwice(boolean restarts) {
    harness.publish(alert("told", 1));
    harness.advanceSeconds(10);
    harness.publish(silence(100).setJob("mc-17"));
    for (int incident = 0; incident < 300; incident++) {
      harness.publish(alert("gone" + incident, 1));
    }
    harness.publish(alert("held", 1));
    harness.publish(alert("other", 1).setJob("x"));
    harness.publish(resolved("told", 1));
    harness.advanceSeconds(30);
    if (restarts) {
      harness.restart();
    }
    for (int incident = 0; incident < 300; incident++) {
      harness.publish(resolved("gone" + incident, 1));
    }
    harness.advanceSeconds(30);
    assertThat(harness.sent()).containsExactly("told 1/1", "other 1/1", "told 1/0");
    assertThat(harness.sender.busyUntil()).isBefore(harness.now);

    harness.now = harness.now.plusSeconds(100);
    if (restarts) {
      harness.restart();
    }
    harness.advanceSeconds(10);
    harness.restart();
    harness.advanceSeconds(10);

    assertThat(harness.sent()).containsExactly("told 1/1", "other 1/1", "told 1/0", "held 1/1");
  }

  @Test
  void aRiseInSeverityIsHeldUntilTheLastSilenceHasEnded() {
    harness.publish(alert("a", 1).setSeverity(Severity.WARNING));
    harness.advanceSeconds(10);
    harness.publish(silence(50).setPath("/scratch/mc"));
    harness.publish(silence(1000).setId("long").setKind("missing-close"));
    harness.publish(silence(1000).setId("neighbour").setPath("/scratch/m"));
    harness.publish(alert("a", 1));
    harness.advanceSeconds(100);
    harness.restart();
    harness.advanceSeconds(10);
    assertThat(harness.sent()).hasSize(1);

    harness.publish(silence(0).setId("long").setKind("missing-close"));
    harness.advanceSeconds(10);

    assertThat(harness.messages())
        .extracting(message -> message.at("/data/severity").asText())
        .containsExactly("warning", "critical");
  }

  @Test
  void aNotifierThatWasDownUntilTheSilenceWasDeletedLosesNothing() {
    harness.publish(silence(100).setUser("u1"));
    harness.publish(alert("a", 1));
    harness.advanceSeconds(10);

    harness.deleteSilences();
    harness.restart();
    harness.advanceSeconds(10);

    assertThat(harness.sent()).containsExactly("a 1/1");
  }

  @Test
  void aSilenceTakesBackItsPartOfAMailThatIsStillWaiting() {
    try (MailServer server = new MailServer();
        DeliveryHarness mail = DeliveryHarness.mail(server)) {
      mail.publish(alert("a", 1));
      mail.publish(alert("b", 2).setJob("x"));
      mail.advanceSeconds(60);
      mail.publish(silence(1000).setJob("mc-17"));
      mail.advanceSeconds(100);
      mail.restart();
      mail.advanceSeconds(500);
      assertThat(server.mails()).hasSize(1);

      mail.advanceSeconds(500);

      assertThat(server.mails())
          .extracting(one -> one.subject().replaceAll(".* job |:.*", ""))
          .containsExactly("x", "mc-17");
    }
  }

  private Silence.Builder silence(int seconds) {
    return Silence.newBuilder().setId("s").setBy("u1").setUntil(harness.now.plusSeconds(seconds));
  }
}
