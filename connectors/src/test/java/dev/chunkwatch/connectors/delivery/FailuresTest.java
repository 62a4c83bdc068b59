package dev.chunkwatch.connectors.delivery;

import static dev.chunkwatch.connectors.SampleAlerts.alert;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.connectors.SampleAlerts;
import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.testing.Receiver;
import dev.chunkwatch.testing.Receiver.Answer;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FailuresTest {
  @AutoClose private final DeliveryHarness harness = DeliveryHarness.webhook();
  private final Receiver receiver = harness.receiver;

  @ParameterizedTest
  @ValueSource(ints = {301, 401, 404, 410, 503})
  void anOutageIsTriedLessAndLessOftenAndLosesNothing(int status) {
    receiver.answer(body -> new Answer(status, "", Map.of("Location", receiver.url())));
    harness.publish(alert("a", 1));
    harness.publish(alert("b", 1));
    harness.advanceSeconds(600);
    assertThat(receiver.requests()).hasSizeBetween(12, 16);
    assertThat(harness.sender.failingSince()).contains(SampleAlerts.FIRED.plusSeconds(5));

    harness.restart();
    receiver.answer(body -> Answer.OK);
    harness.advanceSeconds(10);

    assertThat(harness.sent()).containsExactly("a 1/1", "b 1/1");
    assertThat(
            receiver.requests().stream()
                .map(one -> one.headers().getFirst("webhook-id"))
                .distinct())
        .hasSize(2);
  }

  @Test
  void retryAfterIsHonouredAsSecondsAndAsADate() {
    String date =
        DateTimeFormatter.RFC_1123_DATE_TIME.format(
            ZonedDateTime.now(ZoneOffset.UTC).plusSeconds(330));
    for (String header : List.of("300", date)) {
      int before = receiver.requests().size();
      receiver.answer(body -> new Answer(429, "", Map.of("Retry-After", header)));
      harness.publish(alert(header, 1));
      harness.advanceSeconds(290);
      assertThat(receiver.requests()).hasSize(before + 1);

      receiver.answer(body -> Answer.OK);
      harness.advanceSeconds(50);
      assertThat(harness.sent()).endsWith(header + " 1/1");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {400, 500})
  void aMessageThatAlwaysFailsHoldsUpNoOtherAndIsKept(int status) {
    receiver.answer(body -> body.contains("poison") ? new Answer(status, "") : Answer.OK);
    harness.publish(alert("poison", 1));
    harness.publish(alert("b", 1));
    harness.advanceSeconds(10);
    assertThat(harness.sent()).containsExactly("b 1/1");

    harness.restart();
    receiver.answer(body -> Answer.OK);
    harness.advanceSeconds(10);

    assertThat(harness.sent()).containsExactly("b 1/1", "poison 1/1");
  }

  @Test
  void anAlertThatCannotBeWrittenHoldsUpNoOther() {
    harness.publish(alert("odd", 1).setEvidence("{"));
    harness.publish(alert("b", 1));
    harness.advanceSeconds(10);

    assertThat(harness.sent()).containsExactly("b 1/1");
    assertThat(harness.meters.failures.count()).isOne();
  }

  @Test
  void aMessageRejectedForADayIsGivenUpAndCounted() {
    receiver.answer(body -> new Answer(400, "invalid_payload"));
    harness.publish(alert("poison", 1));
    harness.advanceSeconds(23 * 3600);
    assertThat(harness.meters.abandoned.count()).isZero();
    assertThat(harness.sender.busyUntil()).isBefore(harness.now);

    harness.advanceSeconds(3 * 3600);

    assertThat(harness.meters.abandoned.count()).isOne();
    assertThat(harness.sender.failingSince()).isEmpty();
    assertThat(receiver.requests()).hasSizeLessThan(40);
  }

  @Test
  void aNewKindOfNewsDoesNotWaitBehindItsIncidentsRejection() {
    receiver.answer(body -> new Answer(400, "invalid_payload"));
    harness.publish(alert("a", 1));
    harness.advanceSeconds(7200);
    receiver.answer(body -> Answer.OK);

    harness.publish(alert("a", 2).setKind("write-failed"));
    harness.advanceSeconds(10);

    assertThat(harness.sent()).containsExactly("a 2/2");
  }

  @Test
  void aDeadDestinationKeepsTheStackUpOnlyForAWhile() {
    assertThat(harness.sender.busyUntil()).isBefore(harness.now);
    receiver.answer(body -> new Answer(503, ""));
    harness.publish(alert("a", 1));
    harness.advanceSeconds(60);
    assertThat(harness.sender.busyUntil()).isAfter(harness.now);

    harness.advanceSeconds(120);

    assertThat(harness.sender.busyUntil()).isBefore(harness.now);
  }

  @Test
  void aHungConnectionEndsWithTheTimeOut() {
    Connector slack =
        SampleAlerts.destination("type=slack", "url=" + receiver.url(), "timeout=300ms")
            .connector();
    for (Answer answer : List.of(Answer.SILENCE, Answer.UNFINISHED)) {
      receiver.answer(body -> answer);

      assertThatThrownBy(() -> slack.send(SampleAlerts.fired(alert("a", 1))))
          .hasMessageStartingWith("it gave no answer in");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "channel_is_archived, it answers 410 (channel_is_archived)",
    "Cannot POST /very_secret, it answers 410",
    "very_secret, it answers 410"
  })
  void anAnswerIsRepeatedOnlyIfItCannotBeASecret(String body, String reason) {
    receiver.answer(any -> new Answer(410, body));
    Connector slack =
        SampleAlerts.destination("type=slack", "url=" + receiver.url() + "/very_secret")
            .connector();

    assertThatThrownBy(() -> slack.send(SampleAlerts.fired(alert("a", 1))))
        .hasMessage(reason)
        .hasNoCause();
  }
}
