package dev.chunkwatch.revalidator.digests;

/**
 * Joins CRC32Cs without the bytes. A CRC is a remainder of polynomials over GF(2), so appending n
 * bytes multiplies it by x^(8n). Bit 31 is the coefficient of x^0, as in RFC 3720, B.4.
 */
final class Crc32cJoiner {
  private static final int POLYNOMIAL = 0x82f63b78;

  /** Element i is x^(8 * 2^i). */
  private static final int[] SHIFTS = new int[Long.SIZE];

  static {
    SHIFTS[0] = 1 << (31 - 8);
    for (int i = 1; i < SHIFTS.length; i++) {
      SHIFTS[i] = multiply(SHIFTS[i - 1], SHIFTS[i - 1]);
    }
  }

  private Crc32cJoiner() {}

  /** The digest of two runs of bytes, one after the other. */
  static int join(int head, int tail, long tailLength) {
    int shifted = head;
    for (long bits = tailLength; bits != 0; bits &= bits - 1) {
      shifted = multiply(shifted, SHIFTS[Long.numberOfTrailingZeros(bits)]);
    }
    return shifted ^ tail;
  }

  private static int multiply(int a, int b) {
    int product = 0;
    int term = b;
    for (int rest = a; rest != 0; rest <<= 1) {
      product ^= rest < 0 ? term : 0;
      term = (term >>> 1) ^ ((term & 1) == 0 ? 0 : POLYNOMIAL);
    }
    return product;
  }
}
