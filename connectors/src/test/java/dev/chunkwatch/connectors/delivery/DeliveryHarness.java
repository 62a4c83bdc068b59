package dev.chunkwatch.connectors.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.connectors.SampleAlerts;
import dev.chunkwatch.connectors.destination.AlertDestination;
import dev.chunkwatch.testing.MailServer;
import dev.chunkwatch.testing.Receiver;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real connector that posts to a test receiver, with a list for its topic and a manual clock. */
public final class DeliveryHarness implements AutoCloseable {
  final Receiver receiver = new Receiver();
  final DestinationMeters meters = new DestinationMeters("a", new SimpleMeterRegistry());
  Instant now = SampleAlerts.FIRED;
  NotificationSender sender;

  private final List<Alert> topic = new ArrayList<>();
  private final Map<String, Silence> silences = new HashMap<>();
  private final AlertDestination destination;
  private DestinationBacklog backlog;

  public DeliveryHarness(String... settings) {
    Stream<String> url =
        List.of(settings).contains("type=mail") ? Stream.of() : Stream.of("url=" + receiver.url());
    destination =
        SampleAlerts.destination(Stream.concat(url, Stream.of(settings)).toArray(String[]::new));
    begin(DeliveryCheckpoint.at(0));
  }

  static DeliveryHarness webhook() {
    return new DeliveryHarness("type=webhook", "secret=" + SampleAlerts.KEY);
  }

  public static DeliveryHarness mail(MailServer server, String... more) {
    Stream<String> own =
        Stream.of(
            "type=mail", "server=" + server.address(), "encryption=none", "domain=example.org");
    return new DeliveryHarness(Stream.concat(own, Stream.of(more)).toArray(String[]::new));
  }

  public void publish(Alert.Builder alert) {
    topic.add(alert.build());
    backlog.accept(topic.size() - 1, alert.build(), now);
  }

  void publish(Silence.Builder silence) {
    silences.put(silence.getId(), silence.build());
    backlog.applySilences(Silences.at(now, silences.values()), now);
  }

  void deleteSilences() {
    silences.clear();
  }

  public void advanceSeconds(int seconds) {
    Duration step = seconds > 3600 ? Duration.ofMinutes(1) : Duration.ofMillis(250);
    for (Instant end = now.plusSeconds(seconds); now.isBefore(end); now = now.plus(step)) {
      try {
        backlog.applySilences(Silences.at(now, silences.values()), now);
        sender.step();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
  }

  /** Starts again with only what Kafka would have kept. */
  public void restart() {
    begin(DeliveryCheckpoint.of(backlog.checkpoint(topic.size()).toCommit()));
  }

  public List<JsonNode> messages() {
    return receiver.accepted().stream().map(SampleAlerts::json).toList();
  }

  /** Of a webhook's messages: the incident, alerts changed, and alerts firing. */
  public List<String> sent() {
    return messages().stream()
        .map(message -> message.get("data"))
        .map(d -> d.get("incident").asText() + " " + d.get("changed") + "/" + d.get("firing"))
        .toList();
  }

  @Override
  public void close() {
    receiver.close();
  }

  private void begin(DeliveryCheckpoint start) {
    backlog = new DestinationBacklog(destination, start, Silences.at(now, silences.values()));
    sender = new NotificationSender(destination, backlog, meters, () -> now);
    for (int offset = 0; offset < topic.size(); offset++) {
      backlog.accept(offset, topic.get(offset), now);
    }
  }
}
