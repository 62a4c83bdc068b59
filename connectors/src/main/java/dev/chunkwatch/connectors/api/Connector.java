package dev.chunkwatch.connectors.api;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.Setting;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Speaks to one kind of service. Routing, grouping, retrying and remembering are done for it. */
public interface Connector {
  /** Returns once the service has the message. */
  void send(Notification message) throws DeliveryException, InterruptedException;

  /** If present, a message is the news of one incident. Otherwise it is every change, in order. */
  default Optional<GroupingPolicy> grouping() {
    return Optional.empty();
  }

  /** The least time between two messages. */
  default Duration gap() {
    return Duration.ZERO;
  }

  /** How often it wants a message with all that fires, and no change. */
  default Optional<Duration> resend() {
    return Optional.empty();
  }

  /**
   * What {@code notify.NAME.type} can be.
   *
   * @param least the lowest severity that it gets unless the route says otherwise
   * @param settings those that it takes beside the route's
   */
  record Type(
      String name,
      Severity least,
      List<Setting<?>> settings,
      Function<DestinationSettings, Connector> open) {}
}
