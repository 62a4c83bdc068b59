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
    byte[] out = ScratchBuffers.take(limit);
    try {
      int start = stored.arrayOffset() + stored.position();
      int produced =
          DECOMPRESSOR.decompress(stored.array(), start, stored.remaining(), out, 0, limit);
      return new Decoded(ByteBuffer.wrap(out, 0, produced), false);
    } catch (LZ4Exception e) {
      throw DecodeErrors.undecodable("LZ4", "it is corrupt or cut short");
    }
  }
}
