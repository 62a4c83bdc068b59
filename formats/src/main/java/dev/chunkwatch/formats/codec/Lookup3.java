package dev.chunkwatch.formats.codec;

/** Bob Jenkins's lookup3 hash, which HDF5 uses for metadata checksums and to index names. */
public final class Lookup3 {
  private Lookup3() {}

  public static int hash(byte[] bytes, int from, int to) {
    int a = 0xdeadbeef + (to - from);
    int b = a;
    int c = a;
    if (from == to) {
      return c;
    }
    for (int at = from; ; at += 12) {
      a += word(bytes, at, to);
      b += word(bytes, at + 4, to);
      c += word(bytes, at + 8, to);
      if (to - at <= 12) {
        return finish(a, b, c);
      }
      a = (a - c) ^ Integer.rotateLeft(c, 4);
      c += b;
      b = (b - a) ^ Integer.rotateLeft(a, 6);
      a += c;
      c = (c - b) ^ Integer.rotateLeft(b, 8);
      b += a;
      a = (a - c) ^ Integer.rotateLeft(c, 16);
      c += b;
      b = (b - a) ^ Integer.rotateLeft(a, 19);
      a += c;
      c = (c - b) ^ Integer.rotateLeft(b, 4);
      b += a;
    }
  }

  private static int finish(int a, int b, int c) {
    c = (c ^ b) - Integer.rotateLeft(b, 14);
    a = (a ^ c) - Integer.rotateLeft(c, 11);
    b = (b ^ a) - Integer.rotateLeft(a, 25);
    c = (c ^ b) - Integer.rotateLeft(b, 16);
    a = (a ^ c) - Integer.rotateLeft(c, 4);
    b = (b ^ a) - Integer.rotateLeft(a, 14);
    return (c ^ b) - Integer.rotateLeft(b, 24);
  }

  /** A little-endian word, with zeros for the bytes at or past {@code end}. */
  public static int word(byte[] bytes, int at, int end) {
    int word = 0;
    for (int i = Math.min(at + 4, end) - 1; i >= at; i--) {
      word = (word << 8) | (bytes[i] & 0xff);
    }
    return word;
  }
}
