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

/** Tells the file that a history is about from one that took its place unwatched. */
public final class HistoryMatchCheck {
  private static final int SAMPLES = 64;
  private static final int PIECE = 1 << 20;

  /** What a crash or a cut has lost says nothing either way. */
  private enum Bytes {
    SAME,
    OTHER,
    LOST
  }

  private final List<Write> sample = new ArrayList<>();
  private final Random random = new Random(1);
  private long seen;

  private HistoryMatchCheck() {}

  /** Whether most of a sample of the written bytes, where anything is there, have their digests. */
  public static boolean holds(CapturedHistory history, Path file) throws IOException {
    HistoryMatchCheck likeness = new HistoryMatchCheck();
    history.forEachRawWrite(likeness::consider);
    long balance = 0;
    try (FileChannel channel = FileChannel.open(file)) {
      for (Write write : likeness.sample) {
        balance +=
            switch (compare(channel, write)) {
              case SAME -> write.length();
              case OTHER -> -write.length();
              case LOST -> 0;
            };
      }
    }
    return balance > 0 || likeness.sample.isEmpty();
  }

  private void consider(Write write) {
    sample.removeIf(
        old ->
            old.offset() < write.offset() + write.length()
                && write.offset() < old.offset() + old.length());
    if (write.crc32c().isEmpty()) {
      return;
    }
    long slot = random.nextLong(++seen);
    if (sample.size() < SAMPLES) {
      sample.add(write);
    } else if (slot < SAMPLES) {
      sample.set((int) slot, write);
    }
  }

  private static Bytes compare(FileChannel file, Write write) throws IOException {
    CRC32C digest = new CRC32C();
    ByteBuffer piece = ByteBuffer.allocate((int) Math.min(PIECE, write.length()));
    ByteBuffer zeros = ByteBuffer.allocate(piece.capacity());
    boolean blank = true;
    for (long at = 0; at < write.length(); at += piece.limit()) {
      piece.clear().limit((int) Math.min(PIECE, write.length() - at));
      if (file.read(piece, write.offset() + at) < 0) {
        return Bytes.LOST;
      }
      blank &= piece.flip().equals(zeros.limit(piece.limit()));
      digest.update(piece);
    }
    if ((int) digest.getValue() == write.crc32c().orElseThrow()) {
      return Bytes.SAME;
    }
    return blank ? Bytes.LOST : Bytes.OTHER;
  }
}
