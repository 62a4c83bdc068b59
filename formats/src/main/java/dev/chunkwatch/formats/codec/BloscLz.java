package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;

/** BloscLZ, Blosc's own codec. A control byte has three bits of length and five of distance. */
final class BloscLz {
  private static final int LOW_BITS = 31;
  private static final int LONG_COPY = 7;

  /** This distance says that two more bytes are to be added to it. */
  private static final int FAR = 8191;

  private BloscLz() {}

  static Decoded decode(ByteBuffer stored, int limit) throws Defect {
    BackReferences stream = new BackReferences("BloscLZ", stored, limit);
    stream.literal((stream.next() & LOW_BITS) + 1L);
    while (stream.hasInput()) {
      int control = stream.next();
      long length = control >> 5;
      if (length == 0) {
        stream.literal(control + 1L);
        continue;
      }
      for (int more = length == LONG_COPY ? 255 : 0; more == 255; length += more) {
        more = stream.next();
      }
      int distance = ((control & LOW_BITS) << 8) | stream.next();
      if (distance == FAR) {
        distance += (stream.next() << 8) | stream.next();
      }
      stream.copy(distance + 1L, length + 2);
    }
    return stream.output();
  }
}
