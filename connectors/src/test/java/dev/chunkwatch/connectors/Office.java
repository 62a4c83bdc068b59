package dev.chunkwatch.connectors;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.testing.Receiver;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A real connector with a receiver behind it, a list for its topic, and a clock that tests turn.
 */
final class Office implements AutoCloseable {
  final Receiver receiver = new Receiver();
  final OutletMeters meters = new OutletMeters("a", new SimpleMeterRegistry());
  Instant now = Samples.FIRED;
  Delivery delivery;

  private final List<Alert> topic = new ArrayList<>();
  private final Outlet outlet;
  private Backlog backlog;

  Office(String... settings) {
    outlet =
        Samples.outlet(
            Stream.concat(Stream.of("url=" + receiver.url()), Stream.of(settings))
                .toArray(String[]::new));
    begin(Bookmark.at(0));
  }

  static Office webhook() {
    return new Office("type=webhook", "secret=" + Samples.KEY);
  }

  void publish(Alert.Builder alert) {
    topic.add(alert.build());
    backlog.accept(topic.size() - 1, alert.build(), now);
  }

  void pass(int seconds) {
    Duration step = seconds > 3600 ? Duration.ofMinutes(1) : Duration.ofMillis(250);
    for (Instant end = now.plusSeconds(seconds); now.isBefore(end); now = now.plus(step)) {
      try {
        delivery.step();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
  }

  /** Keeps only what Kafka would. */
  void restart() {
    begin(Bookmark.of(backlog.bookmark(topic.size()).toCommit()));
  }

  List<JsonNode> messages() {
    return receiver.accepted().stream().map(Samples::json).toList();
  }

  /** Of a webhook's messages: the incident, alerts changed, and alerts firing. */
  List<String> told() {
    return messages().stream()
        .map(message -> message.get("data"))
        .map(d -> d.get("incident").asText() + " " + d.get("changed") + "/" + d.get("firing"))
        .toList();
  }

  @Override
  public void close() {
    receiver.close();
  }

  private void begin(Bookmark start) {
    backlog = new Backlog(outlet, start);
    delivery = new Delivery(outlet, backlog, meters, () -> now);
    for (int offset = 0; offset < topic.size(); offset++) {
      backlog.accept(offset, topic.get(offset), now);
    }
  }
}
