package dev.chunkwatch.connectors.delivery;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * What a destination has not been sent yet, as stored with its committed offset. Incidents are
 * delivered out of order, so with a single offset one held notification would make a restart repeat
 * all later ones.
 *
 * @param from everything from this offset on is undelivered
 * @param earlier ascending offsets before that; at each begin the undelivered changes of that
 *     record's incident
 */
record DeliveryCheckpoint(long from, List<Long> earlier) {
  /** Brokers take 4,096 bytes of metadata with an offset. */
  private static final int MAX_EARLIER = 200;

  private static final String TAG = "owed ";

  DeliveryCheckpoint {
    if (earlier.size() > MAX_EARLIER) {
      from = earlier.get(MAX_EARLIER);
      earlier = earlier.subList(0, MAX_EARLIER);
    }
  }

  static DeliveryCheckpoint at(long from) {
    return new DeliveryCheckpoint(from, List.of());
  }

  /** An offset that an operator has reset has no metadata of ours. */
  static DeliveryCheckpoint of(OffsetAndMetadata committed) {
    if (!committed.metadata().matches(TAG + "[0-9]{1,18}( [0-9]{1,18})*+")) {
      return at(committed.offset());
    }
    List<Long> offsets =
        Arrays.stream(committed.metadata().split(" ")).skip(1).map(Long::valueOf).toList();
    return new DeliveryCheckpoint(offsets.get(0), offsets.subList(1, offsets.size()));
  }

  long oldest() {
    return earlier.isEmpty() ? from : earlier.get(0);
  }

  /** Commits the oldest undelivered offset, so that Kafka's tools show the true lag. */
  OffsetAndMetadata toCommit() {
    Stream<Long> offsets = Stream.concat(Stream.of(from), earlier.stream());
    return new OffsetAndMetadata(
        oldest(), TAG + offsets.map(String::valueOf).collect(joining(" ")));
  }
}
