package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.schemas.Key;
import java.time.Instant;

/** One record of the log. {@code body} is what its envelope holds. */
public record EventLogRecord(int partition, long offset, Instant appended, Key key, Object body) {
  public EventLogRecord withBody(Object other) {
    return new EventLogRecord(partition, offset, appended, key, other);
  }
}
