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
 * Follows one journal while it is written. It trusts nothing in the files: an invalid segment is
 * counted as torn, and reading continues with the next. It copies what it reads, since touching the
 * map of a file that has shrunk would be fatal.
 */
public final class JournalReader implements JournalView, Closeable {
  /** The most bytes that one call reads. */
  public static final int WINDOW_BYTES = 256 << 10;

  /** A header that is being written can look wrong for a moment, but not repeatedly. */
  private static final int FAILURES_UNTIL_TORN = 3;

  /** Low enough that sums of counts cannot overflow. */
  private static final long MAX_DROPPED = 1L << 40;

  private final Spool spool;
  private final JournalName name;
  private int oldest;
  private int segment;
  private int offset;
  private long dropped;
  private Entry.Limit exceededLimit = Entry.Limit.NONE;
  private LastCall lastCall = new LastCall(0, "");
  private int torn;
  private int failures;
  private boolean segmentIsTorn;
  private boolean headerIsRequired;
  private Reached reached;
  private long notBefore;
  private @Nullable FileChannel channel;

  /** The time at which reading reached a segment. */
  private record Reached(int segment, long time) {}

  /** Starts at {@code position}, or at the oldest segment if that is later. */
  public JournalReader(Spool spool, JournalName name, int oldestSegment, long position) {
    this.spool = spool;
    this.name = name;
    oldest = oldestSegment;
    segment = Math.max(oldestSegment, segmentOf(position));
    offset = Math.max(Segment.HEADER_BYTES, segment == segmentOf(position) ? (int) position : 0);
    headerIsRequired = offset > Segment.HEADER_BYTES;
    reached = new Reached(segment, System.nanoTime());
  }

  public static int segmentOf(long position) {
    return (int) (position >> 32);
  }

  /** At most how many bytes of entries lie between two positions. */
  public static long distance(long from, long to) {
    long segments = (long) segmentOf(to) - segmentOf(from);
    long between = Math.max(0, segments - 1) * Segment.LARGEST_BYTES;
    return (segments > 0 ? Segment.size(segmentOf(from)) : 0) + between + (int) to - (int) from;
  }

  /**
   * Whether an earlier reader can have reached this position, given the journal's oldest segment.
   */
  public static boolean isPlausible(long position, int oldestSegment) {
    return position >= 0
        && segmentOf(position) <= oldestSegment + Segment.MAX_WAITING
        && (position & 0xffffffffL) <= Segment.LARGEST_BYTES;
  }

  @Override
  public long position() {
    return (long) segment << 32 | offset;
  }

  @Override
  public long dropped() {
    return dropped;
  }

  @Override
  public Entry.Limit exceededLimit() {
    return exceededLimit;
  }

  @Override
  public LastCall lastCall() {
    return lastCall;
  }

  @Override
  public int torn() {
    return torn;
  }

  /** A writer is never more than {@link Segment#MAX_WAITING} segments ahead. */
  @Override
  public long notBefore() {
    return notBefore;
  }

  /** Reads a bounded amount, and returns whether that was all there is for now. */
  public boolean read(EntryConsumer sink) throws IOException {
    return read(sink, WINDOW_BYTES);
  }

  @Override
  public boolean read(EntryConsumer sink, int windowBytes) throws IOException {
    if (segmentIsTorn) {
      return !hasNextSegment() || nextSegment(false);
    }
    try {
      boolean atEnd = readSegment(sink, windowBytes);
      failures = 0;
      return atEnd;
    } catch (IOException | BufferUnderflowException e) {
      if (++failures == FAILURES_UNTIL_TORN) {
        segmentIsTorn = true;
        torn++;
      }
      return segmentIsTorn && !hasNextSegment();
    }
  }

  /** Whether any segment lies wholly before a position. */
  public boolean hasSegmentsBefore(long position) {
    return oldest < segmentOf(position);
  }

  /** Frees the segments that lie wholly before a position. */
  public void deleteSegmentsBefore(long position) throws IOException {
    for (; hasSegmentsBefore(position); oldest++) {
      Spool.discard(spool.segment(name, oldest));
    }
  }

  /** Frees the whole journal, once its writer is gone. */
  public void delete() throws IOException {
    close();
    deleteSegmentsBefore(position());
    Spool.discard(spool.segment(name, segment));
    // A writer killed between making a segment and sealing the last leaves an empty one.
    Spool.discard(spool.segment(name, segment + 1));
  }

  @Override
  public void close() throws IOException {
    if (channel != null) {
      channel.close();
      channel = null;
    }
  }

  private boolean readSegment(EntryConsumer sink, int windowBytes) throws IOException {
    ByteBuffer header = header();
    if (header == null) {
      require(!headerIsRequired && !hasNextSegment());
      return true;
    }
    headerIsRequired = true;
    dropped = Math.max(dropped, Math.min(MAX_DROPPED, header.getLong(Segment.DROPPED_AT)));
    exceededLimit = EntryType.constant(Entry.Limit.class, header.get(Segment.LIMIT_AT));
    lastCall = LastCall.from(header);
    long committed = header.getLong(Segment.COMMITTED_AT);
    boolean sealed = header.getInt(Segment.SEALED_AT) != 0;
    if (offset < committed || sealed) {
      // Read it a second time, since reading a header that is being written is not atomic.
      long again = bytesAt(Segment.COMMITTED_AT, Long.BYTES).getLong();
      committed = sealed ? again : Math.min(committed, again);
    }
    require(offset <= committed);
    if (offset < committed) {
      readEntries(window(Math.min(committed, Segment.LARGEST_BYTES) - offset, windowBytes), sink);
    }
    return offset == committed && (!sealed || nextSegment(true));
  }

  /** The segment's header. Null if the writer has not finished it, or found no space for it. */
  private @Nullable ByteBuffer header() throws IOException {
    if (channel == null) {
      Path file = spool.segment(name, segment);
      require(spool.isOwnFile(file));
      channel = FileChannel.open(file, READ, NOFOLLOW_LINKS);
    }
    ByteBuffer header = bytesAt(0, Segment.HEADER_BYTES);
    if (header.limit() < Segment.HEADER_BYTES || header.getLong(Segment.MAGIC_AT) == 0) {
      return null;
    }
    require(header.getLong(Segment.MAGIC_AT) == Segment.MAGIC);
    require(header.getInt(Segment.VERSION_AT) == Segment.VERSION);
    return header;
  }

  private ByteBuffer window(long available, int windowBytes) throws IOException {
    ByteBuffer window = bytesAt(offset, (int) Math.min(windowBytes, available));
    int first = Short.toUnsignedInt(window.duplicate().order(LITTLE_ENDIAN).getShort());
    return first > windowBytes && first <= available ? bytesAt(offset, first) : window;
  }

  private void readEntries(ByteBuffer window, EntryConsumer sink) throws IOException {
    long start = position();
    try {
      EntryType.decodeAll(window, (at, time, entry) -> sink.accept(start + at, time, entry));
    } finally {
      offset += window.position();
    }
    require(window.position() > 0);
  }

  private static void require(boolean valid) throws IOException {
    if (!valid) {
      throw new IOException("not a segment of a journal");
    }
  }

  private boolean hasNextSegment() {
    return Files.exists(spool.segment(name, segment + 1), NOFOLLOW_LINKS);
  }

  /**
   * Moves to the next segment, and returns false as there may be more to read. After a sealed
   * segment, the next must have a header.
   */
  private boolean nextSegment(boolean afterSeal) throws IOException {
    close();
    segment++;
    offset = Segment.HEADER_BYTES;
    failures = 0;
    segmentIsTorn = false;
    headerIsRequired = afterSeal;
    if (segment - reached.segment() > Segment.MAX_WAITING) {
      notBefore = reached.time();
      reached = new Reached(segment, System.nanoTime());
    }
    return false;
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
