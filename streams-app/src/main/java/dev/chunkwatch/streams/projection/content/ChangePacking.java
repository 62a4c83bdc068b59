package dev.chunkwatch.streams.projection.content;

import static dev.chunkwatch.schemas.ShortVersions.ABSENT;
import static dev.chunkwatch.schemas.ShortVersions.UNKNOWN;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.schemas.ShortVersions;
import dev.chunkwatch.streams.engine.EventTime;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of a {@link ChangeRun}, in which a new chunk takes some 14 bytes: the writer, the
 * job, and for each change its flags and what they do not tell. Keys, offsets and times are given
 * by how they differ from the one before. Digests and {@link ShortVersions} take four bytes, and
 * other numbers as many as they need.
 */
final class ChangePacking {
  // The flags of the commonest changes fit the first byte.
  private static final int TIMED = 1;
  private static final int IN_PLACE = 1 << 1;
  private static final int REPLACED_GIVEN = 1 << 2;
  private static final int BASED_ON_REPLACED = 1 << 3;
  private static final int RANGE = 1 << 4;
  private static final int OPEN = 1 << 5;
  private static final int NO_DIGEST = 1 << 6;
  private static final int UNFLUSHED = 1 << 7;
  private static final int NEW_CLOCK = 1 << 8;
  private static final int BASED_ON_GIVEN = 1 << 9;
  private static final int BASIS_DIGEST = 1 << 10;
  private static final int REMOVE = 1 << 11;
  private static final int RESIZE = 1 << 12;

  /** Stands alone. What follows is packed as if no change had come before it. */
  private static final int AFRESH = 1 << 13;

  private static final int BY_CLEANER = 1 << 14;

  private static final long NANOS_PER_MILLI = 1_000_000;

  private ByteBuffer bytes;
  private byte[] lastKey = {};
  private long lastEnd;

  /** The last time that was given in full. Those that follow are of the same batch of events. */
  private EventTime clock = new EventTime(0, 0, 0, 0);

  private long lastNanos;

  private ChangePacking(ByteBuffer bytes) {
    this.bytes = bytes;
  }

  static byte[] pack(ChangeRun run) {
    ChangePacking out = new ChangePacking(ByteBuffer.allocate(256 + 24 * run.changes().size()));
    out.putKey(run.writer());
    out.putKey(run.job());
    run.changes().forEach(out::put);
    return Arrays.copyOf(out.bytes.array(), out.bytes.position());
  }

  /** Adds changes without reading those that are there. Null if they are another writer's. */
  static byte @Nullable [] append(byte[] packed, ChangeRun more) {
    if (!new ChangePacking(ByteBuffer.wrap(packed)).getKey().equals(more.writer())) {
      return null;
    }
    ChangePacking out = new ChangePacking(ByteBuffer.allocate(packed.length + 64).put(packed));
    out.putNumber(AFRESH);
    more.changes().forEach(out::put);
    return Arrays.copyOf(out.bytes.array(), out.bytes.position());
  }

  static ChangeRun unpack(byte[] packed) {
    ChangePacking in = new ChangePacking(ByteBuffer.wrap(packed));
    ChangeRun run = new ChangeRun(in.getKey(), in.getKey(), new ArrayList<>());
    List<Change> changes = run.changes();
    while (in.bytes.hasRemaining()) {
      int flags = (int) in.getNumber();
      if (flags == AFRESH) {
        in = new ChangePacking(in.bytes);
      } else {
        Object body = in.getBody(flags);
        EventTime time = has(flags, TIMED) ? in.getTime(flags) : null;
        changes.add(new Change(body, time, has(flags, BY_CLEANER)));
      }
    }
    return run;
  }

  private void put(Change change) {
    EventTime time = change.time();
    int flags = time == null ? 0 : TIMED | flag(NEW_CLOCK, !isOfThisClock(time));
    Object body = change.body();
    if (body instanceof RangeWrite range) {
      flags |= flag(NO_DIGEST, range.getDigest() == null) | flag(UNFLUSHED, range.getUnflushed());
      putNumber(flags | RANGE);
      putDifference(range.getOffset() - lastEnd);
      putNumber(range.getLength());
      putDigest(range.getDigest());
      lastEnd = range.getOffset() + range.getLength();
    } else if (body instanceof Resize resize) {
      putNumber(flags | RESIZE);
      putNumber(resize.getLength());
    } else if (body instanceof ChunkOpen open) {
      putNumber(flags | OPEN);
      putKey(open.getKey());
    } else if (body instanceof ChunkWrite write) {
      flags |= flag(IN_PLACE, write.getInPlace()) | flag(NO_DIGEST, write.getDigest() == null);
      putChunk(flags | flag(BASIS_DIGEST, write.getBasisDigest() != null), write.getKey(), change);
      putNumber(write.getLength());
      putDigest(write.getDigest());
      putVersion(write.getProduced());
      putDigest(write.getBasisDigest());
    } else {
      flags |= flag(BY_CLEANER, change.byCleaner());
      putChunk(flags | REMOVE, ((ChunkRemove) body).getKey(), change);
    }
    if (time != null) {
      putTime(flags, time);
    }
  }

  private void putChunk(int flags, String key, Change change) {
    boolean replacedGiven = change.replaced() != ABSENT;
    boolean basedOnReplaced = change.basedOn() == change.replaced();
    boolean basedOnGiven = !basedOnReplaced && change.basedOn() != UNKNOWN;
    putNumber(
        flags
            | flag(REPLACED_GIVEN, replacedGiven)
            | flag(BASED_ON_REPLACED, basedOnReplaced)
            | flag(BASED_ON_GIVEN, basedOnGiven));
    putKey(key);
    if (replacedGiven) {
      putVersion(change.replaced());
    }
    if (basedOnGiven) {
      putVersion(change.basedOn());
    }
  }

  private Object getBody(int flags) {
    if (has(flags, RANGE)) {
      long offset = lastEnd + getDifference();
      long length = getNumber();
      lastEnd = offset + length;
      return new RangeWrite(offset, length, getDigest(flags), has(flags, UNFLUSHED));
    } else if (has(flags, RESIZE)) {
      return new Resize(getNumber());
    } else if (has(flags, OPEN)) {
      return new ChunkOpen(getKey());
    }
    String key = getKey();
    long replaced = has(flags, REPLACED_GIVEN) ? getVersion() : ABSENT;
    long implied = has(flags, BASED_ON_REPLACED) ? replaced : UNKNOWN;
    long basedOn = has(flags, BASED_ON_GIVEN) ? getVersion() : implied;
    if (has(flags, REMOVE)) {
      return new ChunkRemove(key, basedOn, replaced);
    }
    return new ChunkWrite(
        key,
        getNumber(),
        getDigest(flags),
        has(flags, IN_PLACE),
        basedOn,
        replaced,
        getVersion(),
        has(flags, BASIS_DIGEST) ? bytes.getInt() : null);
  }

  /** Whether the time follows from its nanoseconds, but for the rounding to milliseconds. */
  private boolean isOfThisClock(EventTime time) {
    return time.host() == clock.host()
        && time.latest() == clock.latest()
        && Math.abs(time.earliest() - earliestAt(time.nanos())) <= 1;
  }

  private long earliestAt(long nanos) {
    return clock.earliest() + (nanos - clock.nanos()) / NANOS_PER_MILLI;
  }

  private void putTime(int flags, EventTime time) {
    putDifference(time.nanos() - lastNanos);
    lastNanos = time.nanos();
    if (has(flags, NEW_CLOCK)) {
      putDifference(time.host() - clock.host());
      putDifference(time.latest() - clock.latest());
      putDifference(time.latest() - time.earliest());
      clock = time;
    }
  }

  private EventTime getTime(int flags) {
    lastNanos += getDifference();
    if (has(flags, NEW_CLOCK)) {
      long host = clock.host() + getDifference();
      long latest = clock.latest() + getDifference();
      clock = new EventTime(host, lastNanos, latest - getDifference(), latest);
    }
    return new EventTime(clock.host(), lastNanos, earliestAt(lastNanos), clock.latest());
  }

  private void putKey(String text) {
    byte[] key = text.getBytes(UTF_8);
    int differsAt = Arrays.mismatch(key, lastKey);
    int shared = differsAt < 0 ? key.length : differsAt;
    putNumber(shared);
    putNumber(key.length - shared);
    room(key.length - shared).put(key, shared, key.length - shared);
    lastKey = key;
  }

  private String getKey() {
    int shared = (int) getNumber();
    int rest = (int) getNumber();
    lastKey = Arrays.copyOf(lastKey, shared + rest);
    bytes.get(lastKey, shared, rest);
    return new String(lastKey, UTF_8);
  }

  private void putDigest(@Nullable Integer digest) {
    if (digest != null) {
      room(Integer.BYTES).putInt(digest);
    }
  }

  private @Nullable Integer getDigest(int flags) {
    return has(flags, NO_DIGEST) ? null : bytes.getInt();
  }

  private void putVersion(long version) {
    room(Integer.BYTES).putInt((int) ShortVersions.of(version));
  }

  private long getVersion() {
    return Integer.toUnsignedLong(bytes.getInt());
  }

  /** Zigzag, so that a small negative number is short too. */
  private void putDifference(long difference) {
    putNumber((difference << 1) ^ (difference >> 63));
  }

  private long getDifference() {
    long zigzag = getNumber();
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** Seven bits a byte, the lowest first. The eighth says that more follow. */
  private void putNumber(long number) {
    room(10);
    long rest = number;
    for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
      bytes.put((byte) (rest | 0x80));
    }
    bytes.put((byte) rest);
  }

  private long getNumber() {
    long number = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = bytes.get();
      number |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return number;
      }
    }
  }

  private ByteBuffer room(int needed) {
    if (bytes.remaining() < needed) {
      bytes = ByteBuffer.allocate(2 * bytes.capacity() + needed).put(bytes.flip());
    }
    return bytes;
  }

  private static int flag(int flag, boolean set) {
    return set ? flag : 0;
  }

  private static boolean has(int flags, int flag) {
    return (flags & flag) != 0;
  }
}
