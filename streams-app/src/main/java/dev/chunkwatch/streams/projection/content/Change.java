package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.schemas.ShortVersions;
import dev.chunkwatch.streams.engine.EventTime;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the {@link ChangeLog}.
 *
 * @param body a RangeWrite, Resize, ChunkOpen, ChunkWrite or ChunkRemove
 * @param time only if it may conflict with another write or a read of its chunk
 * @param byCleaner whether a tool such as rm removed the chunk. That is part of the chunk's
 *     history, but no check is told, so that it still looks for the chunk.
 */
public record Change(Object body, @Nullable EventTime time, boolean byCleaner) {
  public Change(Object body, @Nullable EventTime time) {
    this(body, time, false);
  }

  /** Its key in a store; null in a file. */
  @Nullable String key() {
    if (body instanceof ChunkWrite write) {
      return write.getKey();
    } else if (body instanceof ChunkRemove removal) {
      return removal.getKey();
    }
    return body instanceof ChunkOpen open ? open.getKey() : null;
  }

  /** About what it takes in a request. */
  public int requestBytes() {
    String key = key();
    return 24 + (key == null ? 0 : key.length());
  }

  boolean removesFolder() {
    return body instanceof ChunkRemove removal && removal.getKey().endsWith("/");
  }

  long basedOn() {
    if (body instanceof ChunkWrite write) {
      return write.getBasedOn();
    }
    return body instanceof ChunkRemove removal ? removal.getBasedOn() : ShortVersions.UNKNOWN;
  }

  long replaced() {
    if (body instanceof ChunkWrite write) {
      return write.getReplaced();
    }
    return body instanceof ChunkRemove removal ? removal.getReplaced() : ShortVersions.UNKNOWN;
  }

  long produced() {
    return body instanceof ChunkWrite write ? write.getProduced() : ShortVersions.ABSENT;
  }

  /** Whether it is the common write, a new chunk that is renamed into place. */
  boolean onlyCreates() {
    return body instanceof ChunkWrite write
        && !write.getInPlace()
        && write.getBasedOn() == ShortVersions.UNKNOWN
        && (replaced() == ShortVersions.UNKNOWN || replaced() == ShortVersions.ABSENT);
  }
}
