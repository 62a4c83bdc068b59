package dev.chunkwatch.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads the frames of a {@link Recording} while it grows, and skips damaged ones. */
public final class RecordingReader {
  private static final int MAX_FRAME_BYTES = Recording.HEAD_BYTES + Recording.LARGEST_BYTES;

  /** Enough for a few heartbeats: thousands of recordings may be open, and most of them quiet. */
  private static final int SMALL_READ_BYTES = 8 << 10;

  private final Path file;
  private long offset;
  private ByteBuffer window = ByteBuffer.allocate(0);
  private boolean damage;

  /** An entry, and where in its frame it begins. */
  public record TimedEntry(int offset, long time, Entry entry) {}

  /** {@code length} is that of all its entries, with those of unknown types. */
  public record Frame(List<TimedEntry> entries, int length) {}

  public RecordingReader(Path file, long offset) {
    this.file = file;
    this.offset = offset;
  }

  /** Where the next frame begins. */
  public long offset() {
    return offset;
  }

  /** Whether damage has been skipped since the last call. */
  public boolean takeDamage() {
    boolean found = damage;
    damage = false;
    return found;
  }

  /**
   * The next whole frame, or null if there is none yet.
   *
   * @param complete whether the file will not grow, so that a frame without its end is damage
   * @throws IOException also for a frame of a later version
   */
  public @Nullable Frame next(boolean complete) throws IOException {
    while (has(1)) {
      boolean hasHead = has(Recording.HEAD_BYTES);
      int length = hasHead ? window.getInt(window.position() + Recording.LENGTH_AT) : 0;
      boolean plausible =
          !hasHead
              || (window.getLong(window.position()) == Recording.MAGIC
                  && length > 0
                  && length <= Recording.LARGEST_BYTES);
      if (plausible && hasHead && has(Recording.HEAD_BYTES + length)) {
        Frame frame = parse(window.slice(window.position(), Recording.HEAD_BYTES + length));
        if (frame != null) {
          skip(Recording.HEAD_BYTES + length);
          return frame;
        }
      } else if (plausible && !complete && !holdsAnotherFrame()) {
        break;
      }
      damage = true;
      skip(1);
    }
    // Discard the buffered rest, since a recorder truncates a write that failed half-way.
    window = ByteBuffer.allocate(0);
    return null;
  }

  /**
   * Whether a whole frame follows this unfinished one. That happens when a recorder is killed in
   * mid-frame and its successor appends.
   */
  private boolean holdsAnotherFrame() throws IOException {
    for (int at = window.position() + 1; at + Recording.HEAD_BYTES < window.limit(); at++) {
      int length = window.getInt(at + Recording.LENGTH_AT);
      if (window.getLong(at) == Recording.MAGIC
          && length > 0
          && length <= window.limit() - at - Recording.HEAD_BYTES
          && parse(window.slice(at, Recording.HEAD_BYTES + length)) != null) {
        return true;
      }
    }
    return false;
  }

  private @Nullable Frame parse(ByteBuffer frame) throws IOException {
    frame.order(LITTLE_ENDIAN).position(Recording.HEAD_BYTES);
    ByteBuffer body = frame.slice().order(LITTLE_ENDIAN);
    CRC32C checksum = new CRC32C();
    checksum.update(frame.getInt(Recording.VERSION_AT));
    checksum.update(body.duplicate());
    if ((int) checksum.getValue() != frame.getInt(Recording.DIGEST_AT)) {
      return null;
    } else if (frame.get(Recording.VERSION_AT) != Recording.VERSION) {
      throw new IOException(file + " was recorded by a newer Chunkwatch; upgrade to ingest it");
    }
    List<TimedEntry> entries = new ArrayList<>();
    try {
      EntryType.decodeAll(
          body, (at, time, entry) -> entries.add(new TimedEntry((int) at, time, entry)));
    } catch (BufferUnderflowException e) {
      return null;
    }
    return body.hasRemaining() ? null : new Frame(entries, body.limit());
  }

  private void skip(int bytes) {
    window.position(window.position() + bytes);
    offset += bytes;
  }

  /** Opens the file for each read, as only that makes NFS look for what another host has added. */
  private boolean has(int bytes) throws IOException {
    if (window.remaining() < bytes) {
      window =
          ByteBuffer.allocate(bytes > SMALL_READ_BYTES ? 2 * MAX_FRAME_BYTES : SMALL_READ_BYTES);
      try (FileChannel channel = FileChannel.open(file)) {
        while (window.hasRemaining() && channel.read(window, offset + window.position()) > 0) {
          // A read may return less than there is.
        }
      }
      window.order(LITTLE_ENDIAN).flip();
    }
    return window.remaining() >= bytes;
  }
}
