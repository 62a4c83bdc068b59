package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Reads the structures of one file by address. A failed read surfaces as {@link
 * UncheckedIOException}. One thread at a time may read headers and messages; any may read the
 * global heap of an {@link #unobserved} view.
 */
public final class Hdf5File {
  /** The largest single structure that is taken into memory. */
  static final int MAX_STRUCTURE_BYTES = 32 << 20;

  private static final long FREE_BYTES = 256 << 20;
  private static final int MAX_READS_PER_BYTE = 1024;
  private static final Duration FIRST_PAUSE = Duration.ofMillis(1);
  private static final Duration LAST_PAUSE = Duration.ofMillis(128);
  private static final Duration ALL_PAUSES = Duration.ofSeconds(2);

  /** Is told of the bytes that each structure occupies. */
  public interface Observer {
    void occupied(long position, long length);

    /** Whether to read on as if the one wrong byte of a signature had this value. */
    default boolean repairs(long position, byte value) {
      return false;
    }
  }

  private final ByteSource source;
  private final Superblock superblock;
  private final Observer observer;
  private final AtomicLong size;
  private final AtomicLong timeout = new AtomicLong(ALL_PAUSES.toNanos());
  private final AtomicLong bytesRead = new AtomicLong();
  private final SharedMessages shared;
  private volatile Superblock.Ranks ranks;

  public Hdf5File(ByteSource source, Superblock superblock, Observer observer) {
    this.source = source;
    this.superblock = superblock;
    this.observer = observer;
    this.size = new AtomicLong(source.size());
    this.ranks = superblock.ranks();
    this.shared = new SharedMessages();
  }

  /** Opens a file with its superblock extension applied, and gives up at the first defect. */
  public static Hdf5File open(ByteSource source) throws IOException, Defect {
    Hdf5File file = new Hdf5File(source, Superblock.read(source), (position, length) -> {});
    SuperblockExtension.apply(file, ignored -> {});
    return file;
  }

  /** The same file, for reads that the observer need not be told of. */
  public Hdf5File unobserved() {
    Observer quiet =
        new Observer() {
          @Override
          public void occupied(long position, long length) {}

          @Override
          public boolean repairs(long position, byte value) {
            return observer.repairs(position, value);
          }
        };
    Hdf5File view = new Hdf5File(source, superblock, quiet);
    view.ranks = ranks;
    view.shared.adopt(shared);
    return view;
  }

  /** The file's bytes, with a size that follows {@link #size}. Its owner closes the original. */
  public ByteSource source() {
    return new ByteSource() {
      @Override
      public long size() {
        return size.get();
      }

      @Override
      public void read(long offset, ByteBuffer into) throws IOException {
        source.read(offset, into);
      }

      @Override
      public void close() {}
    };
  }

  public Superblock superblock() {
    return superblock;
  }

  /** The size of the file, with as much growth as has been noticed. */
  public long size() {
    return size.get();
  }

  public int offsetSize() {
    return superblock.offsetSize();
  }

  public int lengthSize() {
    return superblock.lengthSize();
  }

  public Superblock.Ranks ranks() {
    return ranks;
  }

  void useRanks(Superblock.Ranks recorded) {
    ranks = recorded;
  }

  public SharedMessages shared() {
    return shared;
  }

  /** The position in the file of {@code length} bytes at an address, all of which must exist. */
  public long locate(long address, long length, String what) throws Defect {
    long position = address + superblock.base();
    long end = position + length;
    if (address == Block.UNDEFINED) {
      throw Defect.damaged(FindingKind.BAD_METADATA, "the " + what + " has no address");
    }
    // The recorded end of an open file is stale.
    long limit = superblock.unclosed() ? Long.MAX_VALUE : superblock.recordedEnd();
    if (address < 0
        || length < 0
        || position < 0
        || end < 0
        || Long.compareUnsigned(end, limit) > 0) {
      throw Defect.damaged(
          FindingKind.OUTSIDE_FILE, origin(what, address) + " lies outside the file");
    }
    if (!reaches(end)) {
      throw Defect.damaged(
          FindingKind.TRUNCATED, origin(what, address) + " runs past the end of the file");
    }
    return position;
  }

  /** Whether a structure was given an address but never written. */
  public boolean isUnwritten(long address) {
    try {
      return peek(address, 16, "structure").isBlank();
    } catch (Defect e) {
      return e.finding().kind().equals(FindingKind.TRUNCATED);
    }
  }

  /** Reads a structure that has no checksum. */
  public Block read(long address, long length, String what) throws Defect {
    Block block = peek(address, length, what);
    occupy(address, length, what);
    return block;
  }

  /**
   * Reads a structure that starts with a signature and ends with a checksum.
   *
   * @return what lies between the two
   */
  public Block readChecked(long address, long length, String signature, String what) throws Defect {
    Block block =
        readWithRetries(
            () -> {
              Block in = peek(address, length, what).signature(signature);
              if (!in.checksumHolds()) {
                throw in.checksumMismatch();
              }
              return in.take(in.remaining() - 4L);
            });
    occupy(address, length, what);
    return block;
  }

  /** Notes a structure that is read piecemeal. */
  void occupy(long address, long length, String what) throws Defect {
    observer.occupied(locate(address, length, what), length);
  }

  /** Reads a part of a structure. */
  public Block peek(long address, long length, String what) throws Defect {
    long position = locate(address, length, what);
    if (length > MAX_STRUCTURE_BYTES) {
      throw Defect.unverified(
          FindingKind.LIMIT,
          origin(what, address) + " is larger than the 32 MiB that are read at once");
    }
    // Lookups and heaps come back to the same bytes, but in a sound file never this often.
    if ((bytesRead.addAndGet(length) - FREE_BYTES) / MAX_READS_PER_BYTE > size()) {
      throw Defect.unverified(
          FindingKind.LIMIT, "the same metadata is referred to too often to be read");
    }
    byte[] bytes = new byte[(int) length];
    try {
      source.read(position, ByteBuffer.wrap(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return block(bytes, address, what);
  }

  public Block block(byte[] bytes, long address, String what) {
    return new Block(bytes, origin(what, address));
  }

  interface Attempt {
    Block read() throws Defect;
  }

  /**
   * A live writer replaces structures in place, so in an open file a failed read is repeated, as
   * SWMR readers do. The pauses are limited in total, so that a dead writer's file is not slow to
   * check.
   */
  Block readWithRetries(Attempt attempt) throws Defect {
    for (long pause = FIRST_PAUSE.toNanos(); ; pause *= 2) {
      try {
        return attempt.read();
      } catch (Defect e) {
        if (!superblock.unclosed() || pause > LAST_PAUSE.toNanos()) {
          throw e;
        }
        if (timeout.addAndGet(-pause) < 0) {
          return attempt.read();
        }
        LockSupport.parkNanos(pause);
      }
    }
  }

  /** Whether the file is at least this long, which it may have become since it was opened. */
  public boolean reaches(long end) {
    if (end <= size.get()) {
      return end >= 0;
    }
    try {
      source.read(end - 1, ByteBuffer.allocate(1));
      size.accumulateAndGet(end, Math::max);
      return true;
    } catch (EOFException e) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Block.Origin origin(String what, long address) {
    return new Block.Origin(
        what, address + superblock.base(), offsetSize(), lengthSize(), observer);
  }
}
