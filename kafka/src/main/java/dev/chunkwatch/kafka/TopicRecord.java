package dev.chunkwatch.kafka;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A decoded Kafka record.
 *
 * @param value null for a tombstone, which deletes its key from a compacted topic
 */
public record TopicRecord<T>(
    String key, @Nullable T value, int partition, long offset, Instant time) {}
