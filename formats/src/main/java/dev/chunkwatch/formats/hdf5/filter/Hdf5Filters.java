package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.Decompressor;
import dev.chunkwatch.formats.codec.SharedCodec;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** Every supported HDF5 filter, by its number: each {@link SharedCodec}, and HDF5's own. */
final class Hdf5Filters {
  /** Undoes one filter, under the terms of {@link Decompressor#decode}. */
  interface Undo {
    /** Unless the bytes are {@code wanted}, they may be only counted, or name their shuffle. */
    Decoded apply(Filter filter, ByteBuffer stored, int limit, boolean wanted) throws Defect;
  }

  /** {@code buffers}: the most memory that undoing takes, in chunks. */
  record Decoder(Undo undo, int buffers, boolean known) {}

  private static final Map<Integer, Decoder> KNOWN = new HashMap<>();
  private static final Decoder UNKNOWN =
      new Decoder(
          (filter, stored, limit, wanted) -> {
            throw filter.unsupported();
          },
          1,
          false);

  static {
    for (SharedCodec codec : SharedCodec.ALL) {
      add(codec.filterId(), plain(codec.undo()), 1);
    }
    add(Filter.SHUFFLE, (filter, stored, limit, wanted) -> ShuffleFilters.undo(filter, stored), 1);
    add(Filter.FLETCHER32, (filter, stored, limit, wanted) -> Fletcher32Filter.strip(stored), 0);
    add(4, (filter, stored, limit, wanted) -> Szip.decode(filter, stored, limit), 1);
    // These two get this far only at full precision, when they change nothing: see
    // BitPackingFilters.
    Undo unchanged = (filter, stored, limit, wanted) -> new Decoded(stored, false);
    add(Filter.NBIT, unchanged, 0);
    add(Filter.SCALE_OFFSET, unchanged, 0);
    add(32000, plain(Lzf::decode), 1);
    add(Filter.BLOSC, plain(Decompressor.BLOSC, Decompressor.BLOSC_FOR_SIZE), 2);
    add(32003, Hdf5Filters::snappy, 1);
    add(32026, plain(Decompressor.BLOSC2), 4);
    add(32004, plain(BlockFilters::lz4), 2);
    add(32008, BlockFilters::bitshuffle, 2);
  }

  private Hdf5Filters() {}

  /** For a filter that is not known, one that says so. */
  static Decoder decoderOf(Filter filter) {
    return KNOWN.getOrDefault(filter.id(), UNKNOWN);
  }

  private static void add(int id, Undo undo, int buffers) {
    KNOWN.put(id, new Decoder(undo, buffers, true));
  }

  /** No specification says how this filter frames its stream, so a failure proves no damage. */
  private static Decoded snappy(Filter filter, ByteBuffer stored, int limit, boolean wanted)
      throws Defect {
    try {
      return Decompressor.SNAPPY.decode(stored, limit);
    } catch (Defect e) {
      throw filter.unsupported();
    }
  }

  /** A filter that is undone without its parameters. */
  private static Undo plain(Decompressor undo) {
    return (filter, stored, limit, wanted) -> undo.decode(stored, limit);
  }

  /** A filter that has a faster way when only the count of its bytes matters. */
  private static Undo plain(Decompressor undo, Decompressor forSize) {
    return (filter, stored, limit, wanted) -> (wanted ? undo : forSize).decode(stored, limit);
  }
}
