package dev.chunkwatch.formats.hdf5.rollback;

import static dev.chunkwatch.formats.hdf5.rollback.UnusableLogException.requireSound;

import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A range of the file that was overwritten or cut off.
 *
 * @param before the checksum of the old bytes, if they are saved or no more than a page
 * @param after the checksum of the new bytes, if it is known
 * @param bytesAt where the log has the old bytes, if they are saved
 */
record LogRecord(long offset, int length, int flags, int before, int after, long bytesAt) {
  private static final int BYTES = 32;
  private static final int MAX_LENGTH = 256 << 10;
  private static final int PAGE_BYTES = 4096;
  private static final int SAVED = 1;
  private static final int CHECKED = 2;
  private static final int CUT = 4;

  /** Reads and checks a record, which with its saved bytes must not go past {@code end}. */
  static LogRecord read(ByteSource log, long at, long end)
      throws IOException, UnusableLogException {
    requireSound(end <= log.size() && at <= end - BYTES);
    ByteBuffer in = LogHeader.read(log, at, BYTES);
    LogRecord record =
        new LogRecord(
            in.getLong(0), in.getInt(8), in.getInt(12), in.getInt(16), in.getInt(20), at + BYTES);
    requireSound(
        LogHeader.endsInItsChecksum(in)
            && record.offset >= 0
            && record.offset < LogHeader.MAX_OFFSET
            && record.length > 0
            && record.length <= MAX_LENGTH
            && record.next() <= end
            && (!record.isSaved() || log.crc32c(record.bytesAt, record.length) == record.before));
    return record;
  }

  boolean isSaved() {
    return (flags & SAVED) != 0;
  }

  boolean isCut() {
    return (flags & CUT) != 0;
  }

  long end() {
    return offset + length;
  }

  /** Where the next record is in the log. */
  long next() {
    return bytesAt + (isSaved() ? length : 0);
  }

  /** Whether the file holds what was written. The latest write may be absent, or torn at a page. */
  boolean isIn(ByteSource file, boolean isLatest) throws IOException {
    boolean spansPages = offset / PAGE_BYTES != (end() - 1) / PAGE_BYTES;
    if ((flags & CHECKED) == 0 || (isLatest && spansPages)) {
      return true;
    } else if (end() > file.size()) {
      return false;
    }
    int found = file.crc32c(offset, length);
    return found == after || (isLatest && found == before);
  }
}
