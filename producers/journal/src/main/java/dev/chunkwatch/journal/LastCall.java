package dev.chunkwatch.journal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;

/**
 * A writer's latest MPI or HDF5 call. There are too many calls to give each an entry, so the
 * segment's header keeps only the last.
 *
 * @param count changes whenever the writer enters or leaves a call
 * @param name empty before the first
 */
public record LastCall(long count, String name) {
  /** Whether the call has yet to return. */
  public boolean inside() {
    return count % 2 != 0;
  }

  static LastCall from(ByteBuffer header) {
    byte[] name = new byte[Segment.LAST_CALL_BYTES];
    header.get(Segment.LAST_CALL_AT, name);
    return new LastCall(header.getLong(Segment.CALLS_AT), new String(name, US_ASCII).trim());
  }
}
