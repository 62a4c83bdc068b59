package dev.chunkwatch.formats.codec;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Zstandard (RFC 8878): any number of frames, each with or without a size and a checksum. */
final class Zstandard {
  private static final int FIRST_MAGIC_BYTE = 0x28;
  private static final int DESCRIPTOR = 4;
  private static final int HAS_CHECKSUM = 0x04;

  private static final int SLOTS = 32;

  /** Keeps each slot in a cache line of its own. */
  private static final int SLOT_SPACING = 16;

  /**
   * Contexts hold native memory that no collector frees, so they outlive threads here. A thread
   * always uses the same slot, so that a context's tables stay in one core's cache.
   */
  private static final AtomicReferenceArray<@Nullable ZstdDecompressCtx> IDLE =
      new AtomicReferenceArray<>(SLOTS * SLOT_SPACING);

  private Zstandard() {}

  static Decoded decode(ByteBuffer stored, int limit) throws Defect {
    if (!stored.hasRemaining()) {
      throw DecodeErrors.undecodable("zstd", "it is empty");
    }
    byte[] in = stored.array();
    int start = stored.arrayOffset() + stored.position();
    byte[] out = ScratchBuffers.take(limit);
    int slot = (int) (Thread.currentThread().getId() % SLOTS) * SLOT_SPACING;
    ZstdDecompressCtx context = IDLE.getAndSet(slot, null);
    if (context == null) {
      context = new ZstdDecompressCtx();
    }
    try {
      int produced = context.decompressByteArray(out, 0, limit, in, start, stored.remaining());
      return new Decoded(
          ByteBuffer.wrap(out, 0, produced), checksummed(in, start, start + stored.remaining()));
    } catch (ZstdException e) {
      if (Math.abs(e.getErrorCode()) == Zstd.errDstSizeTooSmall()) {
        throw DecodeErrors.overflow("zstd", limit);
      }
      if (Math.abs(e.getErrorCode()) == Zstd.errMemoryAllocation()) {
        throw new OutOfMemoryError("zstd: " + e.getMessage());
      }
      throw DecodeErrors.undecodable("zstd", e.getMessage());
    } finally {
      if (!IDLE.compareAndSet(slot, null, context)) {
        context.close();
      }
    }
  }

  /** Whether every frame that holds data has a checksum; the frames are known to be sound. */
  private static boolean checksummed(byte[] in, int start, int end) {
    for (int at = start; at < end; at += (int) Zstd.findFrameCompressedSize(in, at, end - at)) {
      if (in[at] == FIRST_MAGIC_BYTE && (in[at + DESCRIPTOR] & HAS_CHECKSUM) == 0) {
        return false;
      }
    }
    return true;
  }
}
