package dev.chunkwatch.formats.hdf5.filter;

import static dev.chunkwatch.formats.codec.ScratchBuffers.MAX_ARRAY_LENGTH;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Shuffle;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Undoes a dataset's filters, last first. Safe across threads. */
public final class FilterPipeline {
  private final List<Filter> filters;
  private final List<Hdf5Filters.Decoder> decoders;
  private final long size;
  private final long minSize;

  /** For chunks of {@code size} bytes before any filter. */
  public FilterPipeline(List<Filter> filters, long size) {
    this(filters, filters.stream().map(Hdf5Filters::decoderOf).toList(), size, size);
  }

  private FilterPipeline(
      List<Filter> filters, List<Hdf5Filters.Decoder> decoders, long size, long minSize) {
    this.filters = filters;
    this.decoders = decoders;
    this.size = size;
    this.minSize = minSize;
  }

  /**
   * For the chunk at a position. Some writers store only those rows of the last chunks that are
   * inside the shape. HDF5 reads such a chunk, and {@link #decode} pads it with zeros.
   */
  public FilterPipeline at(List<Long> position, List<Long> chunk, List<Long> shape) {
    if (position.isEmpty()) {
      return this;
    }
    long rows = chunk.get(0);
    long inside = shape.get(0) - position.get(0) * rows;
    return inside > 0 && inside < rows
        ? new FilterPipeline(filters, decoders, size, size / rows * inside)
        : this;
  }

  /** The most memory that {@link #check} takes, or with {@code values}, {@link #decode}. */
  public long workingBytes(boolean values) {
    long buffers = 0;
    for (int i = 0; i < filters.size(); i++) {
      if (filters.get(i).id() != Filter.SHUFFLE || values || isReadLater(i, 0)) {
        buffers += decoders.get(i).buffers();
      }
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
    return inspect(stored, mask).vouched();
  }

  /** The same check, and the values if they came to light, which may still be shuffled. */
  public Decoded inspect(ByteBuffer stored, int mask) throws Defect {
    return undo(stored, mask, false);
  }

  /** Restores the bytes that were written. */
  public Decoded decode(ByteBuffer stored, int mask) throws Defect {
    return undo(stored, mask, true);
  }

  private Decoded undo(ByteBuffer stored, int mask, boolean values) throws Defect {
    ByteBuffer bytes = stored.slice();
    long length = bytes.remaining();
    boolean vouched = false;
    boolean packed = false;
    List<Shuffle> left = new ArrayList<>(1);
    for (int i = filters.size() - 1; i >= 0; i--) {
      Filter filter = filters.get(i);
      boolean wanted = values || isReadLater(i, mask);
      if (isSkipped(i, mask)) {
        continue;
      }
      filter.requireUsable();
      if (filter.id() == Filter.SHUFFLE && !wanted) {
        left.add(Shuffle.bytes((int) Math.min(filter.parameter(0), Integer.MAX_VALUE)));
        continue;
      }
      if (!values && !decoders.get(i).known()) {
        return Decoded.counted(-1, vouched);
      }
      if (BitPackingFilters.packs(filter)) {
        if (wanted) {
          throw filter.unsupported();
        }
        length = BitPackingFilters.unpackedSize(filter, bytes);
        packed = true;
      } else {
        Decoded step = decoders.get(i).undo().apply(filter, bytes, limit(i, mask), wanted);
        bytes = step.bytes().slice();
        length = step.size();
        vouched |= step.vouched();
        left.add(step.shuffle());
      }
    }
    if (length < minSize || length > size) {
      throw Defect.damaged(
          FindingKind.WRONG_SIZE,
          "the chunk decodes to " + length + " bytes where " + size + " are expected");
    }
    if (values && length < size) {
      bytes = ByteBuffer.allocate(limit(0, mask)).put(bytes).clear();
      length = bytes.remaining();
    }
    Decoded decoded =
        packed ? Decoded.counted(-1, vouched) : new Decoded(bytes, (int) length, vouched);
    for (Shuffle shuffle : left) {
      decoded = decoded.shuffled(shuffle);
    }
    return decoded;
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
    if (size > MAX_ARRAY_LENGTH) {
      throw Defect.unverified(FindingKind.TOO_LARGE, "chunks of 2 GiB or more are not decoded");
    }
    long limit = size;
    for (int i = 0; i < index && limit < MAX_ARRAY_LENGTH; i++) {
      int id = filters.get(i).id();
      if (!isSkipped(i, mask) && id != Filter.SHUFFLE) {
        // A compressor can make data that it cannot compress a little longer.
        limit += id == Filter.FLETCHER32 ? 4 : limit / 2 + 4096;
      }
    }
    return (int) Math.min(limit, MAX_ARRAY_LENGTH);
  }

  private static boolean isSkipped(int index, int mask) {
    return (mask & (1 << index)) != 0;
  }
}
