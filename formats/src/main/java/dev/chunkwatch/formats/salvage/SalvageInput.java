package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;

/** The bytes of the file being salvaged. A failed read is an {@link UncheckedIOException}. */
public final class SalvageInput {
  public static final int PIECE = 1 << 20;

  private final ByteSource source;
  private final LongConsumer progress;
  private long reported;

  public SalvageInput(ByteSource source, LongConsumer progress) {
    this.source = source;
    this.progress = progress;
  }

  /** Another version of the file, to be read in place of this one. */
  public SalvageInput over(ByteSource version) {
    return new SalvageInput(version, progress);
  }

  public ByteSource source() {
    return source;
  }

  public long size() {
    return source.size();
  }

  public boolean holds(long offset, long length) {
    return offset >= 0 && length >= 0 && offset <= size() - length;
  }

  /** Up to {@code length} bytes: fewer where the file ends. */
  public ByteBuffer read(long offset, long length) {
    ByteBuffer bytes = ByteBuffer.allocate((int) Math.max(0, Math.min(length, size() - offset)));
    try {
      source.read(offset, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // Checking is taken for the first half of the work, and copying for the second.
    advanceTo(Math.min(reported + bytes.limit() / 2, size() / 2));
    return bytes.flip().order(ByteOrder.LITTLE_ENDIAN);
  }

  public int crc32c(long offset, long length) {
    CRC32C digest = new CRC32C();
    for (long done = 0; done < length; done += PIECE) {
      digest.update(read(offset + done, Math.min(PIECE, length - done)));
    }
    return (int) digest.getValue();
  }

  public boolean isBlank(long offset, long length) {
    for (long done = 0; done < length; done += PIECE) {
      if (!isBlank(read(offset + done, Math.min(PIECE, length - done)))) {
        return false;
      }
    }
    return true;
  }

  public static boolean isBlank(ByteBuffer bytes) {
    return bytes.equals(ByteBuffer.allocate(bytes.remaining()));
  }

  /** How many of these rows come before the last ones that end in a fill value or in zeros. */
  public long finishedRows(long offset, long rows, long rowBytes, int itemSize, ByteBuffer fill) {
    long left = rows;
    while (left > 0) {
      long first = Math.max(0, left - Math.max(1, PIECE / rowBytes));
      long from = (first + 1) * rowBytes - itemSize;
      ByteBuffer ends = read(offset + from, left * rowBytes - from);
      for (; left > first; left--) {
        ByteBuffer last = ends.slice((int) ((left - 1 - first) * rowBytes), itemSize);
        if (!last.equals(fill) && !isBlank(last)) {
          return left;
        }
      }
    }
    return 0;
  }

  public void copy(long offset, long length, SalvageOutput output, long to) {
    for (long done = 0; done < length; done += PIECE) {
      ByteBuffer piece = read(offset + done, Math.min(PIECE, length - done));
      // A file that was allocated far ahead of its data stays sparse.
      if (done + PIECE >= length || !isBlank(piece)) {
        output.write(to + done, piece);
      }
      advanceTo(size() / 2 + (offset + done + piece.limit()) / 2);
    }
  }

  private void advanceTo(long work) {
    if (work > reported) {
      progress.accept(work - reported);
      reported = work;
    }
  }
}
