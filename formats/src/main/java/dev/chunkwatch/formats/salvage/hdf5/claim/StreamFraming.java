package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** The compressed streams whose start can be recognised, and whose end can be found. */
enum StreamFraming {
  /** RFC 1950. */
  ZLIB {
    @Override
    boolean starts(ByteBuffer bytes, int at) {
      int flags = bytes.get(at + 1) & 0xff;
      return bytes.get(at) == 0x78 && (0x7800 + flags) % 31 == 0 && (flags & 0x20) == 0;
    }

    @Override
    long measure(SalvageInput input, long offset, long max) {
      Inflater inflater = new Inflater();
      byte[] ignored = new byte[STEP];
      try {
        for (long at = offset; !inflater.finished(); ) {
          if (inflater.needsInput() && at < input.size()) {
            inflater.setInput(input.read(at, STEP));
            at += STEP;
          }
          boolean stuck =
              inflater.inflate(ignored) == 0
                  && !inflater.finished()
                  && (!inflater.needsInput() || at >= input.size());
          if (stuck || inflater.getBytesWritten() > max + CHECKSUM) {
            return NONE;
          }
        }
        return inflater.getBytesRead();
      } catch (DataFormatException e) {
        return NONE;
      } finally {
        inflater.end();
      }
    }
  },

  /** A header of 16 bytes holds both sizes. */
  BLOSC {
    @Override
    boolean starts(ByteBuffer bytes, int at) {
      return bytes.get(at) == 2 && bytes.get(at + 1) == 1 && bytes.get(at + 3) != 0;
    }

    @Override
    long measure(SalvageInput input, long offset, long max) {
      ByteBuffer header = input.read(offset, 16);
      boolean plausible =
          header.limit() == 16
              && header.getInt(4) <= max + CHECKSUM
              && header.getInt(12) > 16
              && header.getInt(12) - 16 <= header.getInt(4);
      return plausible ? header.getInt(12) : NONE;
    }
  },

  /** RFC 8878, section 3.1.1. */
  ZSTD {
    @Override
    boolean starts(ByteBuffer bytes, int at) {
      return bytes.getInt(at) == 0xfd2fb528;
    }

    @Override
    long measure(SalvageInput input, long offset, long max) {
      if (!input.holds(offset, 5)) {
        return NONE;
      }
      int flags = input.read(offset + 4, 1).get() & 0xff;
      // A frame has a window descriptor, or else at least one byte for its size.
      int window = (flags & 0x20) == 0 ? 1 : 0;
      long size =
          5L
              + window
              + ((1 << (flags & 3)) >> 1)
              + (flags >> 6 == 0 ? 1 - window : 1 << (flags >> 6));
      while (input.holds(offset + size, 3) && size <= 2 * max + STEP) {
        ByteBuffer header = input.read(offset + size, 3);
        int block = (header.getShort() & 0xffff) | (header.get() & 0xff) << 16;
        size += 3 + ((block >> 1 & 3) == 1 ? 1 : block >> 3);
        if ((block & 1) != 0) {
          return size + (flags & 0x04);
        }
      }
      return NONE;
    }
  };

  /** How many bytes {@link #starts} looks at. */
  static final int MARK = 4;

  static final long NONE = -8;
  private static final int STEP = 16 << 10;
  private static final int CHECKSUM = 4;

  abstract boolean starts(ByteBuffer bytes, int at);

  /** The size of a stream that decodes to at most about {@code max} bytes, or {@link #NONE}. */
  abstract long measure(SalvageInput input, long offset, long max);

  /** The framing of a dataset's last filter, not counting a checksum. */
  static Optional<StreamFraming> of(DatasetRecovery recovery) {
    List<Filter> filters = recovery.dataset().filters();
    int last = filters.size() - (trailer(recovery) > 0 ? 2 : 1);
    return switch (last < 0 ? 0 : filters.get(last).id()) {
      case Filter.DEFLATE -> Optional.of(ZLIB);
      case Filter.BLOSC -> Optional.of(BLOSC);
      case Filter.ZSTD -> Optional.of(ZSTD);
      default -> Optional.empty();
    };
  }

  /** How many bytes of a chunk follow its stream. */
  static int trailer(DatasetRecovery recovery) {
    List<Filter> filters = recovery.dataset().filters();
    return !filters.isEmpty() && filters.get(filters.size() - 1).id() == Filter.FLETCHER32
        ? CHECKSUM
        : 0;
  }
}
