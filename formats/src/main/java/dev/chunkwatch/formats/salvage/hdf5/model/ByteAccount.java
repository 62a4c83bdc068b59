package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Notes what each byte of the file is found to be, and which bytes of signatures are put right. */
public final class ByteAccount implements Hdf5File.Observer {
  private static final int SIGNATURE_BYTES = 4;
  private static final int SECTOR = 512;

  private final RangeSet metadata = new RangeSet();
  private final RangeSet used = new RangeSet();
  private final Map<Long, Byte> repaired = new TreeMap<>();
  private Map.@Nullable Entry<Long, Byte> unconfirmed;
  private long lastStart = -SIGNATURE_BYTES;

  @Override
  public void occupied(long position, long length) {
    metadata.add(position, length);
    lastStart = position;
    confirm();
    unconfirmed = null;
  }

  @Override
  public boolean repairs(long position, byte value) {
    unconfirmed = Map.entry(position, value);
    confirm();
    return true;
  }

  /**
   * A repair stands once its structure is reported as occupied. A structure with a checksum is
   * reported just after that has held, and one without just before its signature is read.
   */
  private void confirm() {
    if (unconfirmed != null
        && unconfirmed.getKey() >= lastStart
        && unconfirmed.getKey() < lastStart + SIGNATURE_BYTES) {
      repaired.put(unconfirmed.getKey(), unconfirmed.getValue());
    }
  }

  /** The right value of each byte that was hit, by its position. */
  public Map<Long, Byte> repaired() {
    return repaired;
  }

  public boolean isMetadata(long position) {
    return metadata.overlaps(position, 1);
  }

  /** Whether some of these bytes are known to be metadata, or the values of a dataset. */
  public boolean isTaken(long position, long length) {
    return used.overlaps(position, length) || metadata.overlaps(position, length);
  }

  public void use(long position, long length) {
    used.add(position, length);
  }

  public long usedBytes() {
    return used.bytesBefore(Long.MAX_VALUE);
  }

  /** Counts the bytes, and ends the account. With {@code sound}, all that is not in use is free. */
  public void close(SalvageInput input, boolean sound, SalvageNotes notes) {
    long size = input.size();
    long values = used.bytesBefore(size);
    RangeSet known = metadata;
    used.ranges().forEach((start, end) -> known.add(start, end - start));
    long unknown = size - known.bytesBefore(size);
    long leftOut = 0;
    if (!sound) {
      long from = 0;
      for (Map.Entry<Long, Long> range : known.ranges().headMap(size).entrySet()) {
        leftOut += notBlank(input, from, range.getKey());
        from = range.getValue();
      }
      leftOut += notBlank(input, from, size);
    }
    if (!used.isExact() || !known.isExact()) {
      notes.add("the file has too many parts for its bytes to be counted exactly");
    }
    notes.accounted(
        new SalvageReport.Bytes(values, size - unknown - values, unknown - leftOut, leftOut));
  }

  /** Counts the bytes from the first to the last that is not zero, in each sector. */
  private static long notBlank(SalvageInput input, long from, long to) {
    long count = 0;
    for (long at = from; at < to; at += SalvageInput.PIECE) {
      ByteBuffer piece = input.read(at, Math.min(SalvageInput.PIECE, to - at));
      for (int sector = 0; sector < piece.limit(); sector += SECTOR) {
        int first = sector;
        int end = Math.min(piece.limit(), sector + SECTOR);
        while (first < end && piece.get(first) == 0) {
          first++;
        }
        while (first < end && piece.get(end - 1) == 0) {
          end--;
        }
        count += end - first;
      }
    }
    return count;
  }
}
