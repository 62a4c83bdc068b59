package dev.chunkwatch.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import java.io.Closeable;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Follows one journal while it is written. It trusts nothing in the files: a segment that makes no
 * sense is counted as torn and costs only itself.
 *
 * <p>A position is a segment's number in the high 32 bits and an offset in the low.
 */
public final class JournalReader implements Closeable {
  /** Takes entries in the order they were written. */
  public interface Sink {
    void accept(long position, long time, Entry entry);
  }

  private static final int WINDOW_BYTES = 256 << 10;

  private final Spool spool;
  private final JournalName name;
  private int oldest;
  private int segment;
  private int offset;
  private long dropped;
  private LastCall lastCall = new LastCall(0, "");
  private int torn;
  private boolean segmentIsTorn;
  private @Nullable FileChannel channel;

  /** Starts at {@code position}, or at the oldest segment if that is later. */
  public JournalReader(Spool spool, JournalName name, int oldestSegment, long position) {
    this.spool = spool;
    this.name = name;
    oldest = oldestSegment;
    segment = Math.max(oldestSegment, (int) (position >>> 32));
    offset = Math.max(Segment.HEADER_BYTES, segment == position >>> 32 ? (int) position : 0);
  }

  /** Where the next entry will be. */
  public long position() {
    return (long) segment << 32 | offset;
  }

  /** How many entries the writer says it has lost. */
  public long dropped() {
    return dropped;
  }

  /** What the writer was doing at the last {@link #read}. */
  public LastCall lastCall() {
    return lastCall;
  }

  /** How many segments could not be read to their end. */
  public int torn() {
    return torn;
  }

  /** Reads a bounded amount, and returns whether that was all there is for now. */
  public boolean read(Sink sink) throws IOException {
    ByteBuffer header = segmentIsTorn ? null : header();
    if (header == null) {
      return !hasNextSegment() || skipTornSegment();
    }
    dropped = Math.max(dropped, header.getLong(Segment.DROPPED_AT));
    long committed = header.getLong(Segment.COMMITTED_AT);
    lastCall = LastCall.from(header);
    boolean sealed = header.getInt(Segment.SEALED_AT) != 0;
    if (offset < committed || sealed) {
      // A read is no atomic copy of a header that is being written, so look a second time.
      committed = sealed ? committedNow() : Math.min(committed, committedNow());
    }
    if (offset < committed) {
      ByteBuffer window = bytesAt(offset, (int) Math.min(WINDOW_BYTES, committed - offset));
      if (!readEntries(window, sink) && committed == committedNow()) {
        tear();
        return false;
      }
    }
    if (offset < committed) {
      return false;
    }
    if (!sealed) {
      return true;
    }
    nextSegment();
    return false;
  }

  /** Whether any segment lies wholly before a position. */
  public boolean hasSegmentsBefore(long position) {
    return oldest < position >>> 32;
  }

  /** Frees the segments that lie wholly before a position. */
  public void deleteSegmentsBefore(long position) throws IOException {
    for (; hasSegmentsBefore(position); oldest++) {
      Files.deleteIfExists(spool.segment(name, oldest));
    }
  }

  /** Frees the whole journal, once its writer is gone. */
  public void delete() throws IOException {
    close();
    deleteSegmentsBefore(position());
    Files.deleteIfExists(spool.segment(name, segment));
    // A writer killed between making a segment and sealing the last leaves an empty one.
    Files.deleteIfExists(spool.segment(name, segment + 1));
  }

  @Override
  public void close() throws IOException {
    if (channel != null) {
      channel.close();
      channel = null;
    }
  }

  /** Null while the segment has no header that this version can read. */
  private @Nullable ByteBuffer header() throws IOException {
    if (channel == null) {
      Path file = spool.segment(name, segment);
      if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
        return null;
      }
      channel = FileChannel.open(file, READ, NOFOLLOW_LINKS);
    }
    ByteBuffer header = bytesAt(0, Segment.HEADER_BYTES);
    if (header.limit() < Segment.HEADER_BYTES || header.getLong(Segment.MAGIC_AT) == 0) {
      return null;
    }
    if (header.getLong(Segment.MAGIC_AT) != Segment.MAGIC
        || header.getInt(Segment.VERSION_AT) != Segment.VERSION) {
      tear();
      return null;
    }
    return header;
  }

  private long committedNow() throws IOException {
    ByteBuffer word = bytesAt(Segment.COMMITTED_AT, Long.BYTES);
    return word.limit() == Long.BYTES ? word.getLong() : 0;
  }

  /** Returns false if the window starts with something that is no entry. */
  private boolean readEntries(ByteBuffer window, Sink sink) {
    int start = offset;
    while (window.remaining() >= EntryType.HEAD_BYTES) {
      int at = window.position();
      int length = Short.toUnsignedInt(window.getShort(at));
      if (length < EntryType.HEAD_BYTES || length > window.remaining()) {
        break;
      }
      EntryType type = EntryType.withCode(Short.toUnsignedInt(window.getShort(at + 2)));
      if (type != null) {
        ByteBuffer body = window.slice(at + EntryType.HEAD_BYTES, length - EntryType.HEAD_BYTES);
        Entry entry;
        try {
          entry = type.decode(body.order(LITTLE_ENDIAN));
        } catch (BufferUnderflowException e) {
          return false;
        }
        sink.accept(position(), window.getLong(at + 4), entry);
      }
      window.position(at + length);
      offset += length;
    }
    return offset > start;
  }

  private void tear() {
    if (!segmentIsTorn) {
      segmentIsTorn = true;
      torn++;
    }
  }

  private boolean hasNextSegment() {
    return Files.exists(spool.segment(name, segment + 1), NOFOLLOW_LINKS);
  }

  private boolean skipTornSegment() throws IOException {
    // The writer may have finished this segment's header, and filled it, since it was looked at.
    if (segmentIsTorn || header() == null) {
      tear();
      nextSegment();
    }
    return false;
  }

  private void nextSegment() throws IOException {
    close();
    segment++;
    offset = Segment.HEADER_BYTES;
    segmentIsTorn = false;
  }

  private ByteBuffer bytesAt(long at, int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length).order(LITTLE_ENDIAN);
    while (channel != null && bytes.hasRemaining()) {
      if (channel.read(bytes, at + bytes.position()) < 0) {
        break;
      }
    }
    return bytes.flip();
  }
}
