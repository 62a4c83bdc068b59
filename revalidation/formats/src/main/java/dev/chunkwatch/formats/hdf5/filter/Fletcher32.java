package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** HDF5's Fletcher checksum, over big-endian 16-bit words. */
final class Fletcher32 {
  /** Few enough words for neither sum to overflow before it is reduced. */
  private static final int BYTES_PER_ROUND = 1 << 20;

  private Fletcher32() {}

  /** Tests the checksum in the last four bytes and returns what comes before it. */
  static ByteBuffer strip(ByteBuffer in) throws Defect {
    int size = in.remaining() - 4;
    Failures.require(size >= 0, "Fletcher32", "it is shorter than its checksum");
    int stored = in.slice().order(ByteOrder.LITTLE_ENDIAN).getInt(size);
    int sum = of(in.array(), in.arrayOffset() + in.position(), size);
    // Before 1.6.3, little-endian machines swapped the bytes of each half.
    int swapped = ((sum & 0x00ff00ff) << 8) | ((sum >>> 8) & 0x00ff00ff);
    if (stored != sum && stored != swapped) {
      throw Defect.damaged("checksum-mismatch", "the chunk fails its Fletcher32 checksum");
    }
    return in.slice(in.position(), size);
  }

  private static int of(byte[] bytes, int start, int size) {
    long low = 0;
    long high = 0;
    int at = start;
    for (int left = size & ~1; left > 0; left -= BYTES_PER_ROUND) {
      for (int end = at + Math.min(left, BYTES_PER_ROUND); at < end; at += 2) {
        low += ((bytes[at] & 0xff) << 8) | (bytes[at + 1] & 0xff);
        high += low;
      }
      low = reduce(low);
      high = reduce(high);
    }
    if (size % 2 == 1) {
      low += (bytes[at] & 0xff) << 8;
      high += low;
    }
    return (int) ((reduce(high) << 16) | reduce(low));
  }

  /** In ones' complement, a multiple of 65535 other than zero is 65535. */
  private static long reduce(long sum) {
    return sum == 0 ? 0 : (sum - 1) % 0xffff + 1;
  }
}
