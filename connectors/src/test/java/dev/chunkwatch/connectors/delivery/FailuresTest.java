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
  @AutoClose private final DeliveryHarness office = DeliveryHarness.webhook();
  private final Receiver receiver = office.receiver;

  @ParameterizedTest
  @ValueSource(ints = {301, 401, 404, 410, 503})
  void anOutageIsTriedLessAndLessOftenAndLosesNothing(int status) {
    receiver.answer(body -> new Answer(status, "", Map.of("Location", receiver.url())));
    office.publish(alert("a", 1));
    office.publish(alert("b", 1));
    office.pass(600);
    assertThat(receiver.requests()).hasSizeBetween(12, 16);
    assertThat(office.delivery.failingSince()).contains(SampleAlerts.FIRED.plusSeconds(5));

    office.restart();
    receiver.answer(body -> Answer.OK);
    office.pass(10);

    assertThat(office.told()).containsExactly("a 1/1", "b 1/1");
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
      office.publish(alert(header, 1));
      office.pass(290);
      assertThat(receiver.requests()).hasSize(before + 1);

      receiver.answer(body -> Answer.OK);
      office.pass(50);
      assertThat(office.told()).endsWith(header + " 1/1");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {400, 500})
  void aMessageThatAlwaysFailsHoldsUpNoOtherAndIsKept(int status) {
    receiver.answer(body -> body.contains("poison") ? new Answer(status, "") : Answer.OK);
    office.publish(alert("poison", 1));
    office.publish(alert("b", 1));
    office.pass(10);
    assertThat(office.told()).containsExactly("b 1/1");

    office.restart();
    receiver.answer(body -> Answer.OK);
    office.pass(10);

    assertThat(office.told()).containsExactly("b 1/1", "poison 1/1");
  }

  @Test
  void anAlertThatCannotBeWrittenHoldsUpNoOther() {
    office.publish(alert("odd", 1).setEvidence("{"));
    office.publish(alert("b", 1));
    office.pass(10);

    assertThat(office.told()).containsExactly("b 1/1");
    assertThat(office.meters.failures.count()).isOne();
  }

  @Test
  void aMessageRejectedForADayIsGivenUpAndCounted() {
    receiver.answer(body -> new Answer(400, "invalid_payload"));
    office.publish(alert("poison", 1));
    office.pass(23 * 3600);
    assertThat(office.meters.abandoned.count()).isZero();
    assertThat(office.delivery.busyUntil()).isBefore(office.now);

    office.pass(3 * 3600);

    assertThat(office.meters.abandoned.count()).isOne();
    assertThat(office.delivery.failingSince()).isEmpty();
    assertThat(receiver.requests()).hasSizeLessThan(40);
  }

  @Test
  void aNewKindOfNewsDoesNotWaitBehindItsIncidentsRejection() {
    receiver.answer(body -> new Answer(400, "invalid_payload"));
    office.publish(alert("a", 1));
    office.pass(7200);
    receiver.answer(body -> Answer.OK);

    office.publish(alert("a", 2).setKind("write-failed"));
    office.pass(10);

    assertThat(office.told()).containsExactly("a 2/2");
  }

  @Test
  void aDeadDestinationKeepsTheStackUpOnlyForAWhile() {
    assertThat(office.delivery.busyUntil()).isBefore(office.now);
    receiver.answer(body -> new Answer(503, ""));
    office.publish(alert("a", 1));
    office.pass(60);
    assertThat(office.delivery.busyUntil()).isAfter(office.now);

    office.pass(120);

    assertThat(office.delivery.busyUntil()).isBefore(office.now);
  }

  @Test
  void aHungConnectionEndsWithTheTimeOut() {
    Connector slack =
        SampleAlerts.outlet("type=slack", "url=" + receiver.url(), "timeout=300ms").connector();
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
        SampleAlerts.outlet("type=slack", "url=" + receiver.url() + "/very_secret").connector();

    assertThatThrownBy(() -> slack.send(SampleAlerts.fired(alert("a", 1))))
        .hasMessage(reason)
        .hasNoCause();
  }
}
