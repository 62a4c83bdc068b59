package dev.chunkwatch.formats.codec;

import java.nio.ByteBuffer;

/** The Fletcher checksum as HDF5 defines it and numcodecs copies it: over big-endian words. */
public final class Fletcher32 {
  /** Few enough for neither sum to overflow a long between reductions. */
  private static final int WORDS_PER_ROUND = 1 << 20;

  private Fletcher32() {}

  /** The checksum of what remains in a buffer, which is left as it was. */
  public static int of(ByteBuffer bytes) {
    ByteBuffer words = bytes.slice();
    long low = 0;
    long high = 0;
    while (words.hasRemaining()) {
      for (int i = 0; i < WORDS_PER_ROUND && words.hasRemaining(); i++) {
        low += words.remaining() > 1 ? words.getChar() : (words.get() & 0xff) << 8;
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
