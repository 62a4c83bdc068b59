package dev.chunkwatch.kafka;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Gives out exact offset ranges of a topic's partitions, a record at a time and each partition at
 * its own pace, so that a caller can merge them by time.
 */
public final class RangeCursor<T extends SpecificRecordBase> {
  /**
   * Settings for the reader under a cursor. They are tuned for bulk, and make a read fail if
   * retention has removed its range, which must not look like a time when nothing happened.
   */
  public static final Map<String, Object> READER_SETTINGS =
      Map.ofEntries(
          Map.entry(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 10),
          Map.entry(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 2000),
          Map.entry(ConsumerConfig.RECEIVE_BUFFER_CONFIG, 1 << 20),
          Map.entry(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none"));

  /** A partition with this many records queued is paused until the caller takes them. */
  private static final int MAX_QUEUED = 2000;

  private final TopicReader reader;
  private final Map<Integer, Range<T>> ranges = new HashMap<>();

  private record Range<T>(TopicPartition partition, long end, Deque<TopicRecord<T>> queue) {}

  /** Takes over the reader's assignment. A range includes its start and excludes its end. */
  public RangeCursor(
      TopicReader reader,
      Topic<T> topic,
      Predicate<String> keys,
      Map<TopicPartition, Long> starts,
      Map<TopicPartition, Long> ends) {
    this.reader = reader;
    for (TopicPartition partition : starts.keySet()) {
      long end = Objects.requireNonNull(ends.get(partition));
      ranges.put(partition.partition(), new Range<>(partition, end, new ArrayDeque<>()));
    }
    reader.handle(topic, keys, this::enqueue);
    reader.assign(starts);
  }

  /** The partition's next record, or null at the end of its range. */
  public @Nullable TopicRecord<T> next(int partition) {
    Range<T> range = range(partition);
    while (range.queue().isEmpty() && !isRead(range)) {
      reader.advance(range.partition(), this::pauseThoseAhead);
    }
    return range.queue().poll();
  }

  private void enqueue(TopicRecord<T> record) {
    Range<T> range = range(record.partition());
    if (record.offset() < range.end()) {
      range.queue().add(record);
    }
  }

  private void pauseThoseAhead() {
    for (Range<T> range : ranges.values()) {
      boolean ahead = isRead(range) || range.queue().size() > MAX_QUEUED;
      reader.setPaused(List.of(range.partition()), ahead);
    }
  }

  private boolean isRead(Range<T> range) {
    return reader.position(range.partition()) >= range.end();
  }

  private Range<T> range(int partition) {
    return Objects.requireNonNull(ranges.get(partition));
  }
}
