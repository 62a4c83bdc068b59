package dev.chunkwatch.formats.codec;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;

/**
 * Decodes the chunks that the Blosc library cannot: Blosc2's, and those with Snappy inside. The
 * format is in c-blosc2's README_CHUNK_FORMAT.
 */
final class BloscChunk {
  // What a chunk that stores no blocks holds.
  static final int ZEROS = 1;
  static final int NANS = 2;
  static final int UNINITIALISED = 4;
  private static final int REPEATED = 3;

  private static final String NAME = "Blosc";
  private static final int LONG_HEADER = 32;
  private static final int FILTER_SLOTS = 6;
  private static final int FILTER_SETTINGS = 24;
  private static final int SHUFFLED = 0x01;
  private static final int BIT_SHUFFLED = 0x04;
  private static final int SPECIAL_BITS = 0x70;

  /** By the top three bits of the flags. */
  private static final Map<Integer, Decompressor> CODECS =
      Map.of(
          0, BloscLz::decode,
          1, Decompressor.LZ4_BLOCK,
          2, Decompressor.SNAPPY,
          3, Decompressor.ZLIB,
          4, Decompressor.ZSTD);

  private final ByteBuffer in;
  private final int flags;
  private final int width;
  private final int size;
  private final boolean blosc1;
  private final int header;

  private BloscChunk(ByteBuffer in, int size) {
    this.in = in;
    this.size = size;
    this.flags = in.get(2) & 0xff;
    this.width = in.get(3) & 0xff;
    this.blosc1 = in.get(0) <= Blosc.VERSION;
    boolean extended = !blosc1 && (flags & SHUFFLED) != 0 && (flags & BIT_SHUFFLED) != 0;
    this.header = extended ? LONG_HEADER : Blosc.HEADER;
  }

  static Decoded decode(ByteBuffer stored, int limit) throws Defect {
    ByteBuffer in = stored.slice().order(LITTLE_ENDIAN);
    try {
      int length = in.getInt(12);
      DecodeErrors.require(
          in.get(0) > 0 && in.get(3) != 0 && length >= Blosc.HEADER,
          NAME,
          "it has no Blosc header");
      DecodeErrors.require(length <= in.limit(), NAME, "it is cut short");
      if (in.get(0) > Blosc.NEWEST_BLOSC2_VERSION) {
        throw unsupported("of version " + in.get(0));
      }
      int size = DecodeErrors.claimedSize(NAME, in.getInt(4), limit);
      return new BloscChunk(in.limit(length), size).decode();
    } catch (IndexOutOfBoundsException e) {
      throw DecodeErrors.undecodable(NAME, "a part of it lies outside it");
    }
  }

  private Decoded decode() throws Defect {
    int moreFlags = header == LONG_HEADER ? in.get(LONG_HEADER - 1) & 0xff : 0;
    int special = (moreFlags & SPECIAL_BITS) >> 4;
    if (special == REPEATED) {
      return repeated(in.slice(header, in.limit() - header), size);
    } else if (special != 0) {
      return special(special, width, size);
    } else if ((flags & Blosc.STORED_PLAIN) != 0 || size == 0) {
      DecodeErrors.require(in.limit() - header == size, NAME, "its two sizes disagree");
      return new Decoded(in.slice(header, size), false);
    }
    Decompressor codec = CODECS.get(flags >> 5);
    if (codec == null || moreFlags != 0) {
      throw unsupported("with a dictionary or a codec plug-in");
    }
    int blockSize = in.getInt(8);
    DecodeErrors.require(blockSize > 0, NAME, "its blocks are empty");
    boolean split = blosc1 ? BloscBlocks.isSplit(in) : (flags & BloscBlocks.NOT_SPLIT) == 0;
    byte[] out = ScratchBuffers.take(size);
    for (int at = 0, block = 0; at < size; block++) {
      int length = Math.min(blockSize, size - at);
      int streams = split && length == blockSize ? width : 1;
      int from = in.getInt(header + Integer.BYTES * block);
      DecodeErrors.require(from > header && length % streams == 0, NAME, "it is corrupt");
      for (int i = 0; i < streams; i++) {
        from = stream(codec, from, out, at + i * (length / streams), length / streams);
      }
      undoFilters(out, at, length);
      at += length;
    }
    return new Decoded(ByteBuffer.wrap(out, 0, size), false);
  }

  /** Decodes one stream of a block, and returns where the next is stored. */
  private int stream(Decompressor codec, int from, byte[] out, int at, int length) throws Defect {
    int stored = in.getInt(from);
    int start = from + Integer.BYTES;
    if (stored <= 0 && !blosc1) {
      // A run of one byte. Unless that is zero, a token follows.
      DecodeErrors.require(
          stored == 0 || (stored >= -255 && (in.get(start) & 1) != 0), NAME, "it is corrupt");
      Arrays.fill(out, at, at + length, (byte) -stored);
      return stored == 0 ? start : start + 1;
    }
    try (ScratchBuffers scope = ScratchBuffers.open()) {
      ByteBuffer bytes = in.slice(start, stored);
      bytes = stored == length ? bytes : codec.decode(bytes, length).bytes();
      DecodeErrors.require(bytes.remaining() == length, NAME, "a block has the wrong size");
      bytes.get(out, at, length);
    }
    return start + stored;
  }

  private void undoFilters(byte[] out, int at, int length) throws Defect {
    if (header == LONG_HEADER) {
      for (int slot = FILTER_SLOTS - 1; slot >= 0; slot--) {
        int filter = in.get(Blosc.HEADER + slot) & 0xff;
        if (filter == BloscFilters.SHUFFLE && in.get(FILTER_SETTINGS + slot) != 0) {
          throw unsupported("whose shuffle has a setting");
        }
        BloscFilters.undo(filter, out, at, length, width);
      }
    } else if ((flags & SHUFFLED) != 0) {
      BloscFilters.undo(BloscFilters.SHUFFLE, out, at, length, width);
    } else if ((flags & BIT_SHUFFLED) != 0 && (!blosc1 || length / width % 8 == 0)) {
      BloscFilters.undo(BloscFilters.BIT_SHUFFLE, out, at, length, width);
    }
  }

  static Decoded special(int kind, int width, int size) throws Defect {
    if (kind == ZEROS || kind == UNINITIALISED) {
      return new Decoded(ByteBuffer.allocate(size), false);
    }
    DecodeErrors.require(kind == NANS && (width == 4 || width == 8), NAME, "it is corrupt");
    ByteBuffer nan = ByteBuffer.allocate(width).order(LITTLE_ENDIAN);
    return repeated(width == 4 ? nan.putFloat(0, Float.NaN) : nan.putDouble(0, Double.NaN), size);
  }

  private static Decoded repeated(ByteBuffer value, int size) throws Defect {
    DecodeErrors.require(value.limit() > 0 && size % value.limit() == 0, NAME, "it is corrupt");
    byte[] out = ScratchBuffers.take(size);
    for (int at = 0; at < size; at += value.limit()) {
      value.get(0, out, at, value.limit());
    }
    return new Decoded(ByteBuffer.wrap(out, 0, size), false);
  }

  static Defect unsupported(String how) {
    return Defect.unverified(
        FindingKind.UNSUPPORTED_CODEC, "Blosc2 data " + how + " cannot be decoded");
  }
}
