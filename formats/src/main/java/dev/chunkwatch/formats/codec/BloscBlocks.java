package dev.chunkwatch.formats.codec;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Shuffle;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the blocks of a Blosc chunk and leaves them shuffled. The library would copy the chunk
 * twice and undo its shuffle, which cannot fail and takes most of its time.
 */
final class BloscBlocks {
  private static final int BYTE_SHUFFLE = 0x01;
  private static final int BIT_SHUFFLE = 0x04;
  private static final int RESERVED_FLAG = 0x08;
  static final int NOT_SPLIT = 0x10;
  private static final int MAX_SPLIT_WIDTH = 16;
  private static final int MIN_SPLIT_ELEMENTS = 128;

  /** By the top three bits of the flags. */
  private static final Map<Integer, Decompressor> CODECS =
      Map.of(
          1,
          Decompressor.LZ4_BLOCK,
          2,
          Decompressor.SNAPPY,
          3,
          Decompressor.ZLIB,
          4,
          Decompressor.ZSTD);

  private BloscBlocks() {}

  /**
   * Null unless every block is seen to decode, and then the Blosc library must decide.
   *
   * @param chunk little-endian, and as long as its header says
   */
  static @Nullable Decoded decode(ByteBuffer chunk) {
    int flags = chunk.get(2) & 0xff;
    int width = chunk.get(3) & 0xff;
    int size = chunk.getInt(4);
    int blockSize = chunk.getInt(8);
    Decompressor codec = CODECS.get(flags >> 5);
    boolean usual =
        chunk.get(0) == Blosc.VERSION && chunk.get(1) == 1 && (flags & RESERVED_FLAG) == 0;
    if (!usual || width == 0 || blockSize <= 0 || blockSize > size) {
      return null;
    }
    if ((flags & Blosc.STORED_PLAIN) != 0) {
      return chunk.limit() - Blosc.HEADER == size
          ? new Decoded(chunk.slice(Blosc.HEADER, size), false)
          : null;
    }
    boolean split = isSplit(chunk);
    if (codec == null || (split && blockSize % width != 0)) {
      return null;
    }
    ByteBuffer out = ByteBuffer.wrap(ScratchBuffers.take(size), 0, size);
    try {
      int startAt = Blosc.HEADER;
      for (int left = size; left > 0; left -= blockSize, startAt += Integer.BYTES) {
        int streams = split && left >= blockSize ? width : 1;
        if (!decodeBlock(
            chunk,
            chunk.getInt(startAt),
            streams,
            Math.min(left, blockSize) / streams,
            codec,
            out)) {
          return null;
        }
      }
      return new Decoded(out.flip(), false).shuffled(shuffle(flags, width, blockSize));
    } catch (Defect | IndexOutOfBoundsException e) {
      return null;
    }
  }

  /** Whether each whole block of a Blosc 1 chunk has a stream for each byte of an element. */
  static boolean isSplit(ByteBuffer chunk) {
    int width = chunk.get(3) & 0xff;
    return (chunk.get(2) & NOT_SPLIT) == 0
        && width <= MAX_SPLIT_WIDTH
        && chunk.getInt(8) / width >= MIN_SPLIT_ELEMENTS;
  }

  private static Shuffle shuffle(int flags, int width, int blockSize) {
    if ((flags & BYTE_SHUFFLE) != 0 && width > 1) {
      return new Shuffle(Shuffle.Unit.BYTES, width, blockSize);
    }
    return (flags & BIT_SHUFFLE) != 0
        ? new Shuffle(Shuffle.Unit.BITS_OF_EVEN_BLOCKS, width, blockSize)
        : Shuffle.NONE;
  }

  /** Each stream follows its stored length, and is plain if that is its full length. */
  private static boolean decodeBlock(
      ByteBuffer chunk, int start, int streams, int length, Decompressor codec, ByteBuffer out)
      throws Defect {
    int at = start;
    for (int i = 0; i < streams; i++) {
      ByteBuffer stream = chunk.slice(at + Integer.BYTES, chunk.getInt(at));
      at += Integer.BYTES + stream.limit();
      int end = out.position() + length;
      if (stream.limit() == length) {
        out.put(stream);
      } else if (codec.equals(Decompressor.LZ4_BLOCK)) {
        // It is so fast that a copy would show.
        Lz4.blockInto(stream, out, length);
      } else {
        try (ScratchBuffers scope = ScratchBuffers.open()) {
          out.put(codec.decode(stream, length).bytes());
        }
      }
      if (out.position() != end) {
        return false;
      }
    }
    return true;
  }
}
