package dev.chunkwatch.streams.topology;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Which of a monitor's partitions have nothing to do until a record comes, and for how long. */
final class RestingPartitions {
  /** Kafka Streams notices a close, or new partitions that are restored, only between polls. */
  private static final long MAX_POLL_MILLIS = 1000;

  /** By partition: when it has work again; 0 if it has now. */
  private final Map<Integer, Long> ends = new ConcurrentHashMap<>();

  private volatile long polledAt;

  void set(int partition, long end) {
    ends.put(partition, end);
  }

  void remove(int partition) {
    ends.remove(partition);
  }

  /** How long the poll that begins now may wait for a record. */
  Duration beginPoll(Duration usual, long now) {
    polledAt = now;
    long end = ends.values().stream().min(Long::compare).orElse(0L);
    return Duration.ofMillis(Math.max(usual.toMillis(), Math.min(MAX_POLL_MILLIS, end - now)));
  }

  /** The last moment at which the partition was seen to rest; 0 if it is at work. */
  long seenAt(int partition) {
    return Math.min(polledAt, ends.getOrDefault(partition, 0L));
  }
}
