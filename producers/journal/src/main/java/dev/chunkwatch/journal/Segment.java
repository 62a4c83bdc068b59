package dev.chunkwatch.journal;

/**
 * The layout of a journal's files.
 *
 * <p>A journal is a chain of segments, numbered from 0. Its writer allocates each in full, maps it,
 * and appends entries after the header. An entry counts once {@code committed} has moved past it,
 * so a writer killed in mid-entry leaves nothing half-read. When an entry does not fit, the writer
 * makes the next segment and then seals this one. The agent deletes a sealed segment once Kafka has
 * acknowledged all of it.
 *
 * <pre>
 *   0  magic      8 bytes, written last
 *   8  version    32 bits
 *  12  sealed     32 bits, 1 once the next segment exists
 *  16  committed  64 bits, the offset just past the last whole entry
 *  24  dropped    64 bits, entries that this journal has lost so far
 *  32  calls      64 bits, raised on entering and on leaving an MPI or HDF5 call: odd inside one
 *  40  last call  32 bytes, the name of that call, padded with zeros
 *  72  limit      8 bits, the {@link Entry.Limit} for which an entry was last dropped
 *  73  zeros, up to 128
 * </pre>
 *
 * A first segment with no header tells the agent that its writer found no space at all.
 */
public final class Segment {
  /** "CWJOURNL", little-endian. */
  static final long MAGIC = 0x4c4e52554f4a5743L;

  static final int VERSION = 1;

  static final int MAGIC_AT = 0;
  static final int VERSION_AT = 8;
  static final int SEALED_AT = 12;
  static final int COMMITTED_AT = 16;
  static final int DROPPED_AT = 24;
  static final int CALLS_AT = 32;
  static final int LAST_CALL_AT = 40;
  static final int LAST_CALL_BYTES = 32;
  static final int LIMIT_AT = 72;
  static final int HEADER_BYTES = 128;

  /** Most writers are short-lived, so segments start small and double up to the largest. */
  static final int FIRST_BYTES = 64 << 10;

  static final int LARGEST_BYTES = 4 << 20;

  /** A writer drops entries rather than keep more segments than this waiting for the agent. */
  static final int MAX_WAITING = 32;

  /**
   * After an entry that is not {@linkplain Entry.Code#plain plain}, a writer rings for the agent by
   * setting its segment's times, which inotify reports. It then stays quiet for this long, after
   * which the agent looks again. A ring that is lost only delays the entry.
   */
  public static final long RING_INTERVAL_NANOS = 5_000_000;

  private Segment() {}

  static int size(int number) {
    return (int) Math.min(LARGEST_BYTES, (long) FIRST_BYTES << Math.min(number, 16));
  }
}
