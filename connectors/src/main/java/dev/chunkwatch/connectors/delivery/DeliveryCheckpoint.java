package dev.chunkwatch.connectors.delivery;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * What a destination has not been sent yet, as stored with its committed offset. Incidents are
 * delivered out of order, so with a single offset one held notification would make a restart repeat
 * all later ones.
 *
 * @param from everything from this offset on is undelivered
 * @param earlier ascending offsets before that; at each begin the undelivered changes of that
 *     record's group
 * @param held by a silence's name, the offset from which the news that it matches is undelivered
 */
record DeliveryCheckpoint(long from, List<Long> earlier, Map<String, Long> held) {
  /** What brokers take with an offset. */
  private static final int MAX_METADATA_LENGTH = 4096;

  private static final int MAX_EARLIER = 200;

  /** No silence has this name, so all news from its offset on counts as held. */
  private static final String OTHER_SILENCES = "0";

  private static final int MAX_HELD_ENTRY_LENGTH = 32;
  private static final String TAG = "owed ";

  DeliveryCheckpoint {
    if (earlier.size() > MAX_EARLIER) {
      from = earlier.get(MAX_EARLIER);
      earlier = earlier.subList(0, MAX_EARLIER);
    }
  }

  static DeliveryCheckpoint at(long from) {
    return new DeliveryCheckpoint(from, List.of(), Map.of());
  }

  /** An offset that an operator has reset has no metadata of ours. */
  static DeliveryCheckpoint of(OffsetAndMetadata committed) {
    if (!committed
        .metadata()
        .matches(TAG + "[0-9]{1,18}( [0-9]{1,18}(?= |$))*+( [0-9a-f]+:[0-9]{1,18})*+")) {
      return at(committed.offset());
    }
    List<Long> offsets = new ArrayList<>();
    Map<String, Long> held = new TreeMap<>();
    for (String word : committed.metadata().substring(TAG.length()).split(" ", -1)) {
      String[] parts = word.split(":", -1);
      if (parts.length == 1) {
        offsets.add(Long.valueOf(word));
      } else {
        held.put(parts[0], Long.valueOf(parts[1]));
      }
    }
    return new DeliveryCheckpoint(offsets.get(0), offsets.subList(1, offsets.size()), held);
  }

  long oldest() {
    return earlier.isEmpty() ? from : earlier.get(0);
  }

  /** Commits the oldest undelivered offset, so that Kafka's tools show the true lag. */
  OffsetAndMetadata toCommit() {
    Stream<Long> offsets = Stream.concat(Stream.of(from), earlier.stream());
    StringBuilder text =
        new StringBuilder(offsets.map(String::valueOf).collect(joining(" ", TAG, "")));
    for (var entry : held.entrySet().stream().sorted(Map.Entry.comparingByValue()).toList()) {
      boolean last = text.length() + 2 * MAX_HELD_ENTRY_LENGTH > MAX_METADATA_LENGTH;
      text.append(' ')
          .append(last ? OTHER_SILENCES : entry.getKey())
          .append(':')
          .append(entry.getValue());
      if (last) {
        break;
      }
    }
    return new OffsetAndMetadata(oldest(), text.toString());
  }
}
