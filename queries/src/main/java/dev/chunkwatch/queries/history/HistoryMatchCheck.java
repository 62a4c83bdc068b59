package dev.chunkwatch.queries.history;

import dev.chunkwatch.formats.hdf5.rollback.LogLookup;
import dev.chunkwatch.formats.hdf5.rollback.RollbackLog;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.WriteHistory.Write;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.SideFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.zip.CRC32C;

/**
 * Checks that a history is about the file at its path, and not about one that an unwatched program
 * has since replaced.
 */
final class HistoryMatchCheck {
  private static final int MAX_SAMPLES = 64;

  private static final int MAX_SUPERBLOCK_BYTES = 100;

  /** How the file compares with one write. Bytes lost to a crash or a truncation prove nothing. */
  private enum Match {
    SAME,
    DIFFERENT,
    LOST
  }

  private final List<Write> sample = new ArrayList<>();
  private final Random random = new Random(1);
  private long seen;

  private long sameBytes;
  private long differentBytes;
  private long lostBytes;

  private HistoryMatchCheck() {}

  /**
   * Compares a sample of the writes with the file. If the guard has restored it, they are compared
   * with what its writer left, which is the version that salvage uses a history for.
   */
  static HistoryMatchCheck of(CapturedHistory history, Path path) throws IOException {
    try (ByteSource file = Location.of(path).open()) {
      for (SideFile.Kind kind :
          List.of(SideFile.Kind.ROLLBACK_LOG, SideFile.Kind.DISPLACED_BYTES)) {
        try (LogLookup lookup = LogLookup.beside(file, kind)) {
          Optional<RollbackLog> log = lookup.log().filter(RollbackLog::isRestoring);
          Optional<ByteSource> left = log.isPresent() ? log.get().asLeft() : Optional.empty();
          if (left.isPresent()) {
            return of(history, left.get(), true);
          }
        }
      }
      return of(history, file, false);
    }
  }

  private static HistoryMatchCheck of(CapturedHistory history, ByteSource file, boolean asLeft)
      throws IOException {
    HistoryMatchCheck check = new HistoryMatchCheck();
    history.forEachRawWrite(asLeft, write -> check.consider(write, file.size()));
    for (Write write : check.sample) {
      switch (compare(file, write)) {
        case SAME -> check.sameBytes += write.length();
        case DIFFERENT -> check.differentBytes += write.length();
        case LOST -> check.lostBytes += write.length();
      }
    }
    return check;
  }

  /** Enough for a history under the file's own path: more bytes match their digests than differ. */
  boolean isPlausible() {
    return sameBytes > differentBytes || sample.isEmpty();
  }

  /** Enough for one that was found by length alone, and may be that of a similar run. */
  boolean isConvincing() {
    return differentBytes == 0 && sameBytes > lostBytes;
  }

  /** Reservoir sampling, which drops the writes that this one overwrites. */
  private void consider(Write write, long fileSize) {
    sample.removeIf(
        old ->
            old.offset() < write.offset() + write.length()
                && write.offset() < old.offset() + old.length());
    // A tool such as h5clear changes the superblock and cuts the file, which keeps its history.
    boolean isSuperblock = write.offset() == 0 && write.length() <= MAX_SUPERBLOCK_BYTES;
    if (write.crc32c().isEmpty() || isSuperblock || write.offset() + write.length() > fileSize) {
      return;
    }
    long slot = random.nextLong(++seen);
    if (sample.size() < MAX_SAMPLES) {
      sample.add(write);
    } else if (slot < MAX_SAMPLES) {
      sample.set((int) slot, write);
    }
  }

  private static Match compare(ByteSource file, Write write) throws IOException {
    CRC32C digest = new CRC32C();
    boolean[] blank = {true};
    file.readInPieces(
        write.offset(),
        write.length(),
        piece -> {
          blank[0] = blank[0] && SalvageInput.isBlank(piece);
          digest.update(piece);
        });
    if ((int) digest.getValue() == write.crc32c().orElseThrow()) {
      return Match.SAME;
    }
    return blank[0] ? Match.LOST : Match.DIFFERENT;
  }
}
