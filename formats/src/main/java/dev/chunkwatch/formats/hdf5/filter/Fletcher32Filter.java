package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.DecodeErrors;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.Fletcher32;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** HDF5's Fletcher32 filter. */
final class Fletcher32Filter {
  private Fletcher32Filter() {}

  /** Tests the checksum in the last four bytes and returns what comes before it. */
  static Decoded strip(ByteBuffer in) throws Defect {
    int size = in.remaining() - 4;
    DecodeErrors.require(size >= 0, "Fletcher32", "it is shorter than its checksum");
    int stored = in.slice().order(ByteOrder.LITTLE_ENDIAN).getInt(size);
    int sum = Fletcher32.of(in.slice(in.position(), size));
    // Before 1.6.3, little-endian machines swapped the bytes of each half.
    int swapped = ((sum & 0x00ff00ff) << 8) | ((sum >>> 8) & 0x00ff00ff);
    if (stored != sum && stored != swapped) {
      throw Defect.damaged(
          FindingKind.CHECKSUM_MISMATCH, "the chunk fails its Fletcher32 checksum");
    }
    // Zeros sum to zero, so a chunk that was wiped passes too.
    return new Decoded(in.slice(in.position(), size), stored != 0);
  }
}
