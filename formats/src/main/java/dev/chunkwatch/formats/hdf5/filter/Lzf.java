package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.DecodeErrors;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.ScratchBuffers;
import java.nio.ByteBuffer;

/** h5py's LZF filter: runs of literals, and copies of earlier output. */
final class Lzf {
  private static final int LITERALS_BELOW = 32;
  private static final int LONG_COPY = 7;

  private Lzf() {}

  static Decoded decode(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer in = stored.slice();
    byte[] out = ScratchBuffers.take(limit);
    int produced = 0;
    while (in.hasRemaining()) {
      int control = next(in);
      if (control < LITERALS_BELOW) {
        DecodeErrors.require(control < in.remaining(), "LZF", "it is cut short");
        int end = DecodeErrors.claimedSize("LZF", produced + control + 1L, limit);
        in.get(out, produced, control + 1);
        produced = end;
      } else {
        int length = control >> 5;
        length += 2 + (length == LONG_COPY ? next(in) : 0);
        int from = produced - 1 - (((control & 0x1f) << 8) | next(in));
        DecodeErrors.require(from >= 0, "LZF", "it copies from before its start");
        // A copy may overlap what it produces.
        for (int end = DecodeErrors.claimedSize("LZF", (long) produced + length, limit);
            produced < end; ) {
          out[produced++] = out[from++];
        }
      }
    }
    return new Decoded(ByteBuffer.wrap(out, 0, produced), false);
  }

  private static int next(ByteBuffer in) throws Defect {
    DecodeErrors.require(in.hasRemaining(), "LZF", "it is cut short");
    return in.get() & 0xff;
  }
}
