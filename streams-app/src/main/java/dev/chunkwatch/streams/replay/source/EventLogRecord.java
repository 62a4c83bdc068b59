package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.schemas.Key;
import java.time.Instant;

/** One Kafka record of the event log. {@code body} is its envelope's content. */
public record EventLogRecord(int partition, long offset, Instant appended, Key key, Object body) {
  public EventLogRecord withBody(Object other) {
    return new EventLogRecord(partition, offset, appended, key, other);
  }
}
