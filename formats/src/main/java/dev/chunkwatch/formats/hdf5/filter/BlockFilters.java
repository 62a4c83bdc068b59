package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Shuffle;
import dev.chunkwatch.formats.codec.DecodeErrors;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.Decompressor;
import dev.chunkwatch.formats.codec.ScratchBuffers;
import java.nio.ByteBuffer;

/**
 * The LZ4 and bitshuffle filters. Both store the total size in eight big-endian bytes and the block
 * size in four, then each block after four bytes that give its stored size.
 */
final class BlockFilters {
  private static final int HEADER = 12;
  private static final int UNCOMPRESSED = 0;
  private static final int WITH_LZ4 = 2;
  private static final int WITH_ZSTD = 3;

  private BlockFilters() {}

  static Decoded lz4(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer in = stored.slice();
    ByteBuffer out = output("LZ4", in, limit);
    long blockSize = Integer.toUnsignedLong(in.getInt());
    DecodeErrors.require(blockSize > 0, "LZ4", "its blocks are empty");
    while (out.hasRemaining()) {
      int size = (int) Math.min(blockSize, out.remaining());
      ByteBuffer block = nextBlock("LZ4", in);
      try (ScratchBuffers ignored = ScratchBuffers.open()) {
        // A block that did not shrink is stored as it was.
        out.put(block.remaining() == size ? block : exactly(Decompressor.LZ4_BLOCK, block, size));
      }
    }
    return new Decoded(out.flip(), false);
  }

  /** Leaves the bits shuffled unless the values are {@code wanted}. */
  static Decoded bitshuffle(Filter filter, ByteBuffer stored, int limit, boolean wanted)
      throws Defect {
    String name = "bitshuffle";
    long width = filter.parameter(2);
    long compression = filter.parameterOr(4, UNCOMPRESSED);
    filter.require(width > 0 && width <= limit);
    if (compression != UNCOMPRESSED && compression != WITH_LZ4 && compression != WITH_ZSTD) {
      throw filter.unsupported();
    }
    boolean plain = compression == UNCOMPRESSED;
    Decompressor codec = compression == WITH_LZ4 ? Decompressor.LZ4_BLOCK : Decompressor.ZSTD;
    ByteBuffer in = stored.slice();
    ByteBuffer out = plain ? ByteBuffer.allocate(in.remaining()) : output(name, in, limit);
    long elements = plain ? filter.parameterOr(3, 0) : Integer.toUnsignedLong(in.getInt()) / width;
    if (elements == 0) {
      elements = Math.max(128, 8192 / width / 8 * 8);
    }
    DecodeErrors.require(
        elements % 8 == 0 && out.remaining() % width == 0, name, "its sizes do not fit its type");

    while (out.remaining() >= 8 * width) {
      int size = (int) (Math.min(elements, out.remaining() / width / 8 * 8) * width);
      try (ScratchBuffers ignored = ScratchBuffers.open()) {
        ByteBuffer block = plain ? take(name, in, size) : exactly(codec, nextBlock(name, in), size);
        if (wanted) {
          ShuffleFilters.bits(block, (int) width, out);
        } else {
          out.put(block);
        }
      }
    }
    // Fewer than eight elements are left, and stored as they were.
    Decoded decoded = new Decoded(out.put(take(name, in, out.remaining())).flip(), false);
    int block = (int) Math.min(elements * width, Integer.MAX_VALUE);
    return wanted ? decoded : decoded.shuffled(new Shuffle(Shuffle.Unit.BITS, (int) width, block));
  }

  private static ByteBuffer output(String name, ByteBuffer in, int limit) throws Defect {
    DecodeErrors.require(in.remaining() >= HEADER, name, "it is shorter than its header");
    int size = DecodeErrors.claimedSize(name, in.getLong(), limit);
    return ByteBuffer.wrap(ScratchBuffers.take(size), 0, size);
  }

  private static ByteBuffer nextBlock(String name, ByteBuffer in) throws Defect {
    return take(name, in, take(name, in, 4).getInt());
  }

  private static ByteBuffer take(String name, ByteBuffer in, int size) throws Defect {
    DecodeErrors.require(size >= 0 && size <= in.remaining(), name, "it is cut short");
    ByteBuffer part = in.slice(in.position(), size);
    in.position(in.position() + size);
    return part;
  }

  private static ByteBuffer exactly(Decompressor codec, ByteBuffer block, int size) throws Defect {
    ByteBuffer bytes = codec.decode(block, size).bytes();
    DecodeErrors.require(bytes.remaining() == size, "compressed", "a block has the wrong size");
    return bytes;
  }
}
