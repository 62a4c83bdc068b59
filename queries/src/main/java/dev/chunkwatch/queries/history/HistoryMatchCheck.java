package dev.chunkwatch.queries.history;

import dev.chunkwatch.formats.salvage.WriteHistory.Write;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32C;

/**
 * Checks that a history is about the file at its path, and not about one that an unwatched program
 * has since replaced.
 */
final class HistoryMatchCheck {
  private static final int MAX_SAMPLES = 64;
  private static final int BUFFER_BYTES = 1 << 20;

  /** How the file compares with one write. Bytes lost to a crash or a truncation prove nothing. */
  private enum Match {
    SAME,
    DIFFERENT,
    LOST
  }

  private final List<Write> sample = new ArrayList<>();
  private final Random random = new Random(1);
  private long seen;

  private HistoryMatchCheck() {}

  /**
   * Samples the writes, and returns whether more of their bytes match their digests than differ.
   */
  static boolean matches(CapturedHistory history, Path file) throws IOException {
    HistoryMatchCheck check = new HistoryMatchCheck();
    history.forEachRawWrite(check::consider);
    long balance = 0;
    try (FileChannel channel = FileChannel.open(file)) {
      for (Write write : check.sample) {
        balance +=
            switch (compare(channel, write)) {
              case SAME -> write.length();
              case DIFFERENT -> -write.length();
              case LOST -> 0;
            };
      }
    }
    return balance > 0 || check.sample.isEmpty();
  }

  /** Reservoir sampling, which drops the writes that this one overwrites. */
  private void consider(Write write) {
    sample.removeIf(
        old ->
            old.offset() < write.offset() + write.length()
                && write.offset() < old.offset() + old.length());
    if (write.crc32c().isEmpty()) {
      return;
    }
    long slot = random.nextLong(++seen);
    if (sample.size() < MAX_SAMPLES) {
      sample.add(write);
    } else if (slot < MAX_SAMPLES) {
      sample.set((int) slot, write);
    }
  }

  private static Match compare(FileChannel file, Write write) throws IOException {
    CRC32C digest = new CRC32C();
    ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(BUFFER_BYTES, write.length()));
    ByteBuffer zeros = ByteBuffer.allocate(buffer.capacity());
    boolean blank = true;
    for (long at = 0; at < write.length(); at += buffer.limit()) {
      buffer.clear().limit((int) Math.min(BUFFER_BYTES, write.length() - at));
      if (file.read(buffer, write.offset() + at) < 0) {
        return Match.LOST;
      }
      blank &= buffer.flip().equals(zeros.limit(buffer.limit()));
      digest.update(buffer);
    }
    if ((int) digest.getValue() == write.crc32c().orElseThrow()) {
      return Match.SAME;
    }
    return blank ? Match.LOST : Match.DIFFERENT;
  }
}
