package dev.chunkwatch.connectors.services;

import static dev.chunkwatch.connectors.SampleAlerts.alert;
import static dev.chunkwatch.connectors.SampleAlerts.destination;
import static dev.chunkwatch.connectors.SampleAlerts.fired;
import static dev.chunkwatch.connectors.SampleAlerts.resolved;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.standardwebhooks.exceptions.WebhookVerificationException;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.connectors.SampleAlerts;
import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.delivery.DeliveryHarness;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.testing.Receiver;
import java.net.http.HttpHeaders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What each service is sent. */
class ConnectorsTest {
  private static final String HOSTILE = "<!channel> <https://x.example|y> & \n\033[2J\u202e";

  @AutoClose private final Receiver receiver = new Receiver();

  @Test
  void theConventionsOwnLibraryVerifiesAWebhookUnderEitherKey() throws Exception {
    String next = "whsec_" + "abcd".repeat(11);
    destination("type=webhook", "url=" + receiver.url(), "secret=" + SampleAlerts.KEY + " " + next)
        .connector()
        .send(fired(alert("a", 1).setPath("/données/" + HOSTILE)));

    Receiver.Request request = receiver.requests().get(0);
    HttpHeaders headers = HttpHeaders.of(request.headers(), (name, value) -> true);
    new com.standardwebhooks.Webhook(SampleAlerts.KEY).verify(request.body(), headers.map());
    new com.standardwebhooks.Webhook(next).verify(request.body(), headers.map());
    assertThatThrownBy(
            () ->
                new com.standardwebhooks.Webhook(next).verify(request.body() + " ", headers.map()))
        .isInstanceOf(WebhookVerificationException.class);
    assertThat(SampleAlerts.json(request.body()).at("/data/alerts/0/path").asText())
        .isEqualTo("/données/" + HOSTILE);
  }

  @Test
  void aLoginInTheUrlAndATokenBecomeHeaders() throws Exception {
    String url = receiver.url().replace("//", "//me:p%40ss@");
    destination("type=alertmanager", "url=" + url + "/am/").connector().send(fired(alert("a", 1)));
    destination("type=slack", "url=" + receiver.url() + "/a/?b=1,2", "token-file=/key")
        .connector()
        .send(fired(alert("a", 1)));

    assertThat(receiver.requests())
        .extracting(request -> request.target() + " " + request.headers().getFirst("Authorization"))
        .containsExactly(
            "/am/api/v2/alerts Basic bWU6cEBzcw==", "/a/?b=1,2 Bearer " + SampleAlerts.KEY);
  }

  @Test
  void repeatsOfAFiringOrAClosedAlertAreNotSent() {
    try (DeliveryHarness harness = new DeliveryHarness("type=alertmanager")) {
      for (var state : List.of(alert("a", 1), resolved("a", 1).setUnrepaired(Unrepaired.DELETED))) {
        harness.publish(state);
        harness.advanceSeconds(1);
        int sent = harness.messages().size();
        harness.publish(state);
        harness.advanceSeconds(1);

        assertThat(harness.messages()).isNotEmpty().hasSize(sent);
      }
    }
  }

  @Test
  void slackGetsPlainTextWithinItsLimits() throws Exception {
    String job = HOSTILE + "&".repeat(4000);
    destination("type=slack", "url=" + receiver.url())
        .connector()
        .send(fired(alert("a", 1).setJob(job).setPath("/" + HOSTILE).setAdvice(job).setUser(job)));

    JsonNode message = SampleAlerts.json(receiver.accepted().get(0));
    assertThat(message.toString())
        .doesNotContain("<", ">", "://", "\\u001B", "\u202e", "\"mrkdwn\",");
    assertThat(message.at("/blocks/0/text/text").asText())
        .hasSizeLessThanOrEqualTo(150)
        .startsWith("CRITICAL missing-close in job &lt;!channel&gt;")
        .endsWith("&amp;…");
    assertThat(message.at("/blocks/1/text/type").asText()).isEqualTo("plain_text");
    assertThat(message.at("/blocks/1/text/text").asText())
        .hasSizeLessThanOrEqualTo(3000)
        .hasLineCount(4)
        .contains("&amp; \\x0a\\x1b[2J\\u202e\n");
  }

  @Test
  void slackGetsOneMessageASecond() {
    try (DeliveryHarness harness = new DeliveryHarness("type=slack", "group-wait=0")) {
      List.of("a", "b", "c", "d").forEach(incident -> harness.publish(alert(incident, 1)));
      harness.advanceSeconds(3);

      assertThat(harness.messages()).hasSize(3);
    }
  }

  @Test
  void aWarningThatBecameCriticalFiresInAlertmanagerUntilItsIncidentEnds() {
    try (DeliveryHarness harness = new DeliveryHarness("type=alertmanager")) {
      harness.publish(alert("slow", 1).setSeverity(Severity.WARNING));
      harness.publish(alert("near", 1).setSeverity(Severity.WARNING));
      harness.advanceSeconds(5);
      harness.publish(resolved("near", 1).setSeverity(Severity.WARNING).setIncident("kill"));
      harness.publish(alert("slow", 1).setIncident("kill").setJob(HOSTILE));
      harness.advanceSeconds(5);
      harness.restart();
      harness.advanceSeconds(5);
      assertThat(harness.messages())
          .allMatch(message -> message.valueStream().allMatch(ConnectorsTest::fires));
      assertThat(last(harness).findValuesAsText("incident"))
          .containsExactly("kill", "near", "slow");
      assertThat(last(harness).at("/0/labels/severity").asText()).isEqualTo("critical");
      assertThat(last(harness).at("/0/labels/job").asText())
          .doesNotContain("<", "://", "\n", "\033");

      harness.publish(resolved("slow", 1).setIncident("kill").setResolution("It was replaced."));
      harness.advanceSeconds(300);

      assertThat(last(harness))
          .hasSize(3)
          .noneMatch(ConnectorsTest::fires)
          .allMatch(one -> one.at("/annotations/resolution").asText().equals("It was replaced."));
    }
  }

  @Test
  void aCriticalAlertThatBecameAWarningStopsPaging() {
    try (DeliveryHarness harness = new DeliveryHarness("type=alertmanager")) {
      harness.publish(alert("a", 1));
      harness.advanceSeconds(5);
      harness.publish(alert("a", 1).setSeverity(Severity.WARNING));
      harness.advanceSeconds(5);

      assertThat(last(harness))
          .extracting(one -> one.at("/labels/severity").asText() + " " + fires(one))
          .containsExactly("warning true", "critical false");
    }
  }

  @Test
  void slackHearsWhyAnAlertResolvedButNotThatAFulfilledWarningDid() {
    try (DeliveryHarness harness = new DeliveryHarness("type=slack")) {
      harness.publish(alert("near", 1).setSeverity(Severity.WARNING));
      harness.advanceSeconds(10);
      harness.publish(resolved("near", 1).setSeverity(Severity.WARNING).setIncident("kill"));
      harness.publish(alert("kill", 1));
      harness.advanceSeconds(10);
      assertThat(harness.messages()).hasSize(2).asString().doesNotContainIgnoringCase("resolved");

      harness.publish(resolved("kill", 1).setResolution("It was replaced."));
      harness.advanceSeconds(10);

      assertThat(last(harness).toString()).contains("RESOLVED", "It was replaced.");
    }
  }

  private static JsonNode last(DeliveryHarness harness) {
    return harness.messages().get(harness.messages().size() - 1);
  }

  private static boolean fires(JsonNode alert) {
    return Instant.parse(alert.get("endsAt").asText()).isAfter(Instant.now());
  }

  @Test
  void alertmanagersAlertFiresAndIsResentUntilItsLastFileResolves() {
    try (DeliveryHarness harness = new DeliveryHarness("type=alertmanager")) {
      harness.advanceSeconds(1);
      harness.publish(alert("a", 1));
      harness.publish(alert("a", 2));
      harness.advanceSeconds(1);
      harness.publish(resolved("a", 1));
      harness.advanceSeconds(130);
      harness.publish(resolved("a", 2));
      harness.advanceSeconds(600);

      assertThat(harness.messages())
          .allMatch(message -> message.size() == 1)
          .extracting(
              message ->
                  Instant.parse(message.at("/0/endsAt").asText()).isAfter(Instant.now())
                      ? message.at("/0/annotations/count").asText()
                      : message.at("/0/endsAt").asText())
          .containsExactly("2", "1", "1", "1", "2026-03-01T10:01:30Z");
    }
  }

  @Test
  void aFileMayBeMissingTornOrRotated(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("logs/alerts.jsonl");
    Connector lines = destination("type=jsonl", "file=" + file).connector();
    Notification message = fired(alert("a", 1).setPath("/" + HOSTILE));
    String line = AlertJson.format(message.firing().get(0));
    assertThatThrownBy(() -> lines.send(message)).hasMessageContaining("No such file");

    Files.createDirectory(file.getParent());
    Files.writeString(file, "{\"id\":");
    lines.send(message);
    lines.send(message);
    Path rotated = Files.move(file, folder.resolve("old"));
    lines.send(message);

    assertThat(Files.readAllLines(rotated)).containsExactly("{\"id\":", line, line);
    assertThat(Files.readAllLines(file)).containsExactly(line);
  }
}
