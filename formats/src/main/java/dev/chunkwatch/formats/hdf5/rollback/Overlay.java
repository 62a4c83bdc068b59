package dev.chunkwatch.formats.hdf5.rollback;

import dev.chunkwatch.formats.storage.ByteSource;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Another version of a file: its bytes, with those that a log has saved laid over them. What
 * neither has reads as zeros. It is filled before it is read, and closes neither source.
 */
final class Overlay implements ByteSource {
  /** Ranges that a log may have, so that they take about a quarter of the heap at most. */
  private static final long MAX_RANGES = Runtime.getRuntime().maxMemory() / 1024;

  private record Range(long end, long bytesAt) {}

  private final ByteSource file;
  private final ByteSource log;
  private final long size;
  private final NavigableMap<Long, Range> ranges = new TreeMap<>();

  Overlay(ByteSource file, ByteSource log, long size) {
    this.file = file;
    this.log = log;
    this.size = size;
  }

  static void requireRoomFor(int ranges) throws IOException {
    if (ranges > MAX_RANGES) {
      throw new IOException("it needs more memory, such as CHUNKWATCH_JAVA_OPTS=-Xmx16g");
    }
  }

  /** Adds the saved bytes that no earlier record has. */
  void add(LogRecord record) throws IOException {
    for (long at = firstGap(record.offset(), record.end());
        at < record.end();
        at = firstGap(at, record.end())) {
      long end = nextRange(at, record.end());
      ranges.put(at, new Range(end, record.bytesAt() + at - record.offset()));
      requireRoomFor(ranges.size());
    }
  }

  /** Whether every byte from this offset on comes from the log. */
  boolean isSavedFrom(long offset) {
    return firstGap(offset, size) >= size;
  }

  /** Whether the file has the same bytes as {@code other} wherever the log has any. */
  boolean fileAgreesWith(ByteSource other) throws IOException {
    for (Map.Entry<Long, Range> range : ranges.entrySet()) {
      long length = range.getValue().end() - range.getKey();
      if (file.crc32c(range.getKey(), length) != other.crc32c(range.getKey(), length)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public void read(long offset, ByteBuffer into) throws IOException {
    if (offset < 0 || offset > size - into.remaining()) {
      throw new EOFException("the file ends before byte " + size);
    }
    long end = offset + into.remaining();
    for (long at = offset; at < end; ) {
      Map.Entry<Long, Range> saved = ranges.floorEntry(at);
      long to;
      if (saved != null && saved.getValue().end() > at) {
        to = Math.min(end, saved.getValue().end());
        log.read(saved.getValue().bytesAt() + at - saved.getKey(), take(into, to - at));
      } else if (at < file.size()) {
        to = nextRange(at, Math.min(end, file.size()));
        file.read(at, take(into, to - at));
      } else {
        to = nextRange(at, end);
        into.put(new byte[(int) (to - at)]);
      }
      at = to;
    }
  }

  @Override
  public void close() {}

  private long firstGap(long from, long limit) {
    long at = from;
    while (at < limit) {
      Map.Entry<Long, Range> range = ranges.floorEntry(at);
      if (range == null || range.getValue().end() <= at) {
        break;
      }
      at = range.getValue().end();
    }
    return at;
  }

  private long nextRange(long after, long limit) {
    Long start = ranges.higherKey(after);
    return start == null ? limit : Math.min(start, limit);
  }

  private static ByteBuffer take(ByteBuffer buffer, long length) {
    ByteBuffer part = buffer.slice(buffer.position(), (int) length);
    buffer.position(buffer.position() + (int) length);
    return part;
  }
}
