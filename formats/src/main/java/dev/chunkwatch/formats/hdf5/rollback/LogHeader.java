package dev.chunkwatch.formats.hdf5.rollback;

import static dev.chunkwatch.formats.hdf5.rollback.UnusableLogException.requireSound;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.zip.CRC32C;

/** The start of a rollback log. The guard's {@code log_format.h} defines the fields. */
record LogHeader(
    boolean restoring,
    boolean onRequest,
    long end,
    long lastWrite,
    long commitLength,
    Instant commitTime,
    long superblockAt,
    long displacedEnd,
    long leftLength,
    int commitSample,
    int restoredSample) {
  static final int BYTES = 136;
  static final int SUPERBLOCK_BYTES = 128;
  static final long MAX_OFFSET = Long.MAX_VALUE / 2;

  private static final String MAGIC = "CWUNDO1\n";
  private static final int UNCOMMITTED = 0;
  private static final int RESTORING = 2;
  private static final int ON_REQUEST = 2;
  private static final int SAMPLE_PIECES = 16;
  private static final int SAMPLE_PIECE_BYTES = 16 << 10;

  static LogHeader parse(ByteBuffer in) throws UnusableLogException {
    requireSound(
        in.limit() == BYTES
            && in.slice(0, MAGIC.length()).equals(US_ASCII.encode(MAGIC))
            && endsInItsChecksum(in));
    int state = in.getInt(8);
    if (state == UNCOMMITTED) {
      throw new UnusableLogException("has no commit");
    }
    LogHeader header =
        new LogHeader(
            state == RESTORING,
            (in.getInt(12) & ON_REQUEST) != 0,
            in.getLong(16),
            in.getLong(24),
            in.getLong(32),
            Instant.ofEpochMilli(in.getLong(40)),
            in.getLong(48),
            in.getLong(56),
            in.getLong(64),
            in.getInt(84),
            in.getInt(128));
    requireSound(
        state > 0
            && state <= RESTORING
            && header.end >= BYTES
            && header.commitLength >= SUPERBLOCK_BYTES
            && header.commitLength < MAX_OFFSET
            && header.superblockAt >= 0
            && header.superblockAt <= header.commitLength - SUPERBLOCK_BYTES);
    return header;
  }

  /** A checksum of the superblock and of evenly spread pieces, which are all of a small file. */
  int sample(ByteSource file) throws IOException {
    CRC32C sample = new CRC32C();
    sample.update(read(file, superblockAt, SUPERBLOCK_BYTES));
    if (commitLength <= SAMPLE_PIECES * SAMPLE_PIECE_BYTES) {
      file.readInPieces(0, commitLength, sample::update);
    } else {
      long last = commitLength - SAMPLE_PIECE_BYTES;
      for (int piece = 0; piece < SAMPLE_PIECES; piece++) {
        long at = piece == SAMPLE_PIECES - 1 ? last : last / (SAMPLE_PIECES - 1) * piece;
        sample.update(read(file, at, SAMPLE_PIECE_BYTES));
      }
    }
    return (int) sample.getValue();
  }

  static ByteBuffer read(ByteSource source, long offset, int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    source.read(offset, bytes);
    return bytes.flip().order(ByteOrder.LITTLE_ENDIAN);
  }

  static boolean endsInItsChecksum(ByteBuffer bytes) {
    int covered = bytes.limit() - Integer.BYTES;
    CRC32C checksum = new CRC32C();
    checksum.update(bytes.slice(0, covered));
    return (int) checksum.getValue() == bytes.getInt(covered);
  }
}
