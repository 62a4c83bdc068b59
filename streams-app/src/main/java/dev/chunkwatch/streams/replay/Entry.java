package dev.chunkwatch.streams.replay;

import dev.chunkwatch.schemas.Key;
import java.time.Instant;

/** One record of the log. {@code body} is what its envelope holds. */
public record Entry(int partition, long offset, Instant appended, Key key, Object body) {
  Entry with(Object other) {
    return new Entry(partition, offset, appended, key, other);
  }
}
