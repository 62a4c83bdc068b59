package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.Decompressor;
import java.nio.ByteBuffer;
import java.util.List;

/** Undoes a dataset's filters, last first. Safe across threads. */
public final class Pipeline {
  private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 16;

  private final List<Filter> filters;
  private final long size;

  /** For chunks of {@code size} bytes before any filter. */
  public Pipeline(List<Filter> filters, long size) {
    this.filters = filters;
    this.size = size;
  }

  /** The most memory that {@link #check} takes, or with {@code values}, {@link #decode}. */
  public long workingBytes(boolean values) {
    long buffers = 0;
    for (int i = 0; i < filters.size(); i++) {
      buffers +=
          switch (filters.get(i).id()) {
            case Filter.FLETCHER32, Filter.NBIT, Filter.SCALE_OFFSET -> 0;
            case Filter.SHUFFLE -> values || isReadLater(i, 0) ? 1 : 0;
            case Filter.BLOSC, Filter.BITSHUFFLE, Filter.LZ4 -> 2;
            default -> 1;
          };
    }
    return buffers * Math.min(size, 1L << 40);
  }

  /**
   * Decodes as far as damage could show: bytes are not put back in order unless a filter that comes
   * later reads them. A filter that is not supported ends the check without a defect.
   *
   * @param mask a set bit for each filter that the writer skipped
   * @return whether a checksum vouched for the data
   */
  public boolean check(ByteBuffer stored, int mask) throws Defect {
    return undo(stored, mask, false).vouched();
  }

  /** Restores the bytes that were written. */
  public Decoded decode(ByteBuffer stored, int mask) throws Defect {
    return undo(stored, mask, true);
  }

  private Decoded undo(ByteBuffer stored, int mask, boolean values) throws Defect {
    ByteBuffer bytes = stored.slice();
    long length = bytes.remaining();
    boolean vouched = false;
    for (int i = filters.size() - 1; i >= 0; i--) {
      Filter filter = filters.get(i);
      boolean wanted = values || isReadLater(i, mask);
      if (isSkipped(i, mask)) {
        continue;
      }
      filter.requireUsable();
      if (filter.id() == Filter.SHUFFLE && !wanted) {
        continue;
      }
      if (!filter.isSupported() && !values) {
        return new Decoded(bytes, vouched);
      }
      if (BitPacking.packs(filter)) {
        if (wanted) {
          throw filter.unsupported();
        }
        length = BitPacking.unpackedSize(filter, bytes);
      } else {
        Decoded step = undo(filter, bytes, limit(i, mask), wanted);
        bytes = step.bytes().slice();
        length = bytes.remaining();
        vouched |= step.vouched();
      }
    }
    if (length != size) {
      throw Defect.damaged(
          Decompressor.WRONG_SIZE,
          "the chunk decodes to " + length + " bytes where " + size + " are expected");
    }
    return new Decoded(bytes, vouched);
  }

  private static Decoded undo(Filter filter, ByteBuffer in, int limit, boolean wanted)
      throws Defect {
    return switch (filter.id()) {
      case Filter.DEFLATE -> Decompressor.ZLIB.decode(in, limit);
      case Filter.SHUFFLE -> new Decoded(Shuffle.undo(filter, in), false);
      case Filter.FLETCHER32 -> Checksum.strip(in);
      case Filter.SZIP -> new Decoded(Szip.decode(filter, in, limit), false);
      case Filter.NBIT, Filter.SCALE_OFFSET -> new Decoded(in, false); // at full precision
      case Filter.BZIP2 -> Decompressor.BZIP2.decode(in, limit);
      case Filter.LZF -> new Decoded(Lzf.decode(in, limit), false);
      case Filter.BLOSC -> Decompressor.BLOSC.decode(in, limit);
      case Filter.LZ4 -> new Decoded(BlockFraming.lz4(in, limit), false);
      case Filter.BITSHUFFLE ->
          new Decoded(BlockFraming.bitshuffle(filter, in, limit, wanted), false);
      case Filter.ZSTD -> Decompressor.ZSTD.decode(in, limit);
      default -> throw filter.unsupported();
    };
  }

  /** Whether what filter {@code index} yields goes to a filter that does more than move bytes. */
  private boolean isReadLater(int index, int mask) {
    for (int i = 0; i < index; i++) {
      if (!isSkipped(i, mask) && filters.get(i).id() != Filter.SHUFFLE) {
        return true;
      }
    }
    return false;
  }

  /** The most bytes that filter {@code index} can have been given. */
  private int limit(int index, int mask) throws Defect {
    if (size > LARGEST_ARRAY) {
      throw Defect.unverified(ChunkCheck.TOO_LARGE, "chunks of 2 GiB or more are not decoded");
    }
    long limit = size;
    for (int i = 0; i < index && limit < LARGEST_ARRAY; i++) {
      int id = filters.get(i).id();
      if (!isSkipped(i, mask) && id != Filter.SHUFFLE) {
        // A compressor can make data that it cannot compress a little longer.
        limit += id == Filter.FLETCHER32 ? 4 : limit / 2 + 4096;
      }
    }
    return (int) Math.min(limit, LARGEST_ARRAY);
  }

  private static boolean isSkipped(int index, int mask) {
    return (mask & (1 << index)) != 0;
  }
}
