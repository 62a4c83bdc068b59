package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/** The LZ4 block format, which has no checksum. */
final class Lz4 {
  private static final LZ4SafeDecompressor DECOMPRESSOR =
      LZ4Factory.fastestInstance().safeDecompressor();

  private Lz4() {}

  /** LZ4 does not tell output past the limit from other damage. */
  static Decoded block(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer out = ByteBuffer.wrap(ScratchBuffers.take(limit), 0, limit);
    blockInto(stored, out, limit);
    return new Decoded(out.flip(), false);
  }

  /** Adds at most {@code limit} bytes to {@code out}, which has room for them. */
  static void blockInto(ByteBuffer stored, ByteBuffer out, int limit) throws Defect {
    try {
      int from = stored.arrayOffset() + stored.position();
      int to = out.arrayOffset() + out.position();
      int produced =
          DECOMPRESSOR.decompress(stored.array(), from, stored.remaining(), out.array(), to, limit);
      out.position(out.position() + produced);
    } catch (LZ4Exception e) {
      throw DecodeErrors.undecodable("LZ4", "it is corrupt or cut short");
    }
  }
}
