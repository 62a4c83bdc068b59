package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;

/** Snappy's raw format, which states its size and has no checksum. */
final class Snappy {
  private static final int MAX_SIZE_BITS = 35;

  /** From here on, a literal's tag says how many bytes hold its length. */
  private static final int LONG_LITERAL = 60;

  private Snappy() {}

  static Decoded decode(ByteBuffer stored, int limit) throws Defect {
    BackReferences stream = new BackReferences("Snappy", stored, limit);
    long size = 0;
    for (int shift = 0, next = 0x80; next >= 0x80; shift += 7) {
      DecodeErrors.require(shift < MAX_SIZE_BITS, "Snappy", "it states no size");
      next = stream.next();
      size |= (next & 0x7fL) << shift;
    }
    while (stream.hasInput()) {
      int tag = stream.next();
      int upper = tag >> 2;
      switch (tag & 3) {
        case 0 ->
            stream.literal(
                1 + (upper < LONG_LITERAL ? upper : stream.littleEndian(upper - LONG_LITERAL + 1)));
        case 1 -> stream.copy(((tag >> 5) << 8) | stream.next(), 4L + (upper & 7));
        case 2 -> stream.copy(stream.littleEndian(2), upper + 1L);
        default -> stream.copy(stream.littleEndian(4), upper + 1L);
      }
    }
    Decoded decoded = stream.output();
    DecodeErrors.require(
        decoded.size() == size, "Snappy", "it does not have the size that it states");
    return decoded;
  }
}
