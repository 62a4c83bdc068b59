package dev.chunkwatch.formats.codec;

import java.nio.ByteBuffer;

/** The Fletcher checksum as HDF5 defines it and numcodecs copies it: over big-endian words. */
public final class Fletcher32 {
  /** Few enough for neither sum to overflow a long between reductions. */
  private static final int BYTES_PER_ROUND = 1 << 21;

  private Fletcher32() {}

  /** The checksum of what remains in a buffer that has an array, and is left as it was. */
  public static int of(ByteBuffer bytes) {
    byte[] in = bytes.array();
    int at = bytes.arrayOffset() + bytes.position();
    int end = at + bytes.remaining();
    long low = 0;
    long high = 0;
    while (at < end) {
      for (int stop = at + Math.min(end - at, BYTES_PER_ROUND); at < stop; at += 2) {
        low += ((in[at] & 0xff) << 8) | (at + 1 < end ? in[at + 1] & 0xff : 0);
        high += low;
      }
      low = fold(low);
      high = fold(high);
    }
    return (int) (high << 16 | low);
  }

  /** Ones' complement: only a sum of zeros is zero. */
  private static long fold(long sum) {
    return sum == 0 ? 0 : (sum - 1) % 0xffff + 1;
  }
}
