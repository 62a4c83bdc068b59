package dev.chunkwatch.journal;

import static java.lang.annotation.RetentionPolicy.RUNTIME;

import java.lang.annotation.Retention;

/**
 * What a journal can hold. These records are the format: the Java codec and the C header are both
 * derived from them.
 *
 * <p>An entry is its whole length (16 bits), its {@link Code} (16 bits), the writer's monotonic
 * clock in nanoseconds (64 bits), then its components in order. All is little-endian and unpadded.
 * A boolean or an enum's ordinal takes one byte; a string is a 16-bit length and UTF-8.
 *
 * <p>To stay readable, only append: codes, enum constants, and components at a record's end. A
 * reader skips codes it does not know, and takes components that are not there as zero or empty.
 *
 * <p>A <em>handle</em> is a number that {@link Opened} gives to a target until {@link Closed}. A
 * <em>version</em> identifies one state of a file, by a hash of its inode, size and modification
 * time, and is only ever compared for equality. A <em>digest</em> is a CRC32C. Paths are absolute,
 * with links resolved; {@code shared} says that other hosts see the same file there.
 */
public sealed interface Entry {
  /** The version of a file that the writer did not check. */
  long NO_VERSION = 0;

  /** The version of a chunk that has no file. */
  long ABSENT = 1;

  /** An entry's type in the journal. */
  @Retention(RUNTIME)
  @interface Code {
    int value();

    /**
     * Whether it is part of plain writing, and so may wait in the journal for the agent's next
     * regular round. Any other entry {@linkplain Segment#RING_INTERVAL_NANOS rings} for the agent.
     */
    boolean plain() default false;
  }

  /** See {@link Code#plain}. */
  default boolean isPlain() {
    return EntryType.of(this).isPlain();
  }

  /**
   * A target's format, as far as the writer knows it. NetCDF-4 is HDF5 here, and ZIP a zipped Zarr
   * store.
   */
  enum Format {
    UNKNOWN,
    HDF5,
    NETCDF3,
    ZARR,
    ZIP
  }

  /** What a writer opens a target for. {@code CREATE} covers emptying a file that was there. */
  enum Access {
    READ,
    UPDATE,
    CREATE
  }

  /** How an HDF5 dataset's elements are stored, in the order of {@code H5D_layout_t}. */
  enum Storage {
    COMPACT,
    CONTIGUOUS,
    CHUNKED
  }

  /** The limit that made a writer drop an entry; {@code NONE} if the journal was only full. */
  enum Limit {
    NONE,
    PATH,
    OPEN_TARGETS,
    ENTRY_SIZE
  }

  /**
   * Always first: who writes this journal.
   *
   * @param startTicks field 22 of {@code /proc/PID/stat}, which tells a reused pid apart
   * @param wallNanos the time of day at this entry, since 1970
   * @param pidNamespace the inode of the namespace that the pid belongs to
   * @param environment {@code NAME=value} lines for those of {@link Spool#VARIABLES} that are set
   */
  @Code(1)
  record Started(
      int pid,
      long startTicks,
      long wallNanos,
      long pidNamespace,
      String host,
      String bootId,
      String program,
      String environment)
      implements Entry {}

  /** The process is exiting with this status. Exit handlers may still add entries. */
  @Code(2)
  record Exited(int status) implements Entry {}

  /** This process reaped a child; {@code waitStatus} is as {@code waitpid} gave it. */
  @Code(3)
  record ChildEnded(int pid, int waitStatus) implements Entry {}

  /**
   * This writer is {@code run}, about to start its command.
   *
   * @param deadlineMillis how long the job may still run, or 0 if that is not known
   * @param expect a {@code GLOB=N} line for each expectation, the glob absolute
   * @param branch whether it only continues, on this host, a run that began elsewhere
   */
  @Code(4)
  record RunStarted(long deadlineMillis, String expect, boolean branch) implements Entry {}

  /**
   * The command of {@code run} has ended. The agent removes this journal after the run's others.
   */
  @Code(5)
  record RunEnded(int waitStatus) implements Entry {}

  /**
   * The writer has begun to work on a file or a whole Zarr store.
   *
   * @param collective whether the ranks of a job opened it together, through MPI-IO
   */
  @Code(6)
  record Opened(
      int handle, Format format, Access access, boolean shared, boolean collective, String path)
      implements Entry {}

  /**
   * Bytes were written to a file.
   *
   * @param unflushed whether they count as unflushed data of the job, because no {@link
   *     DataWritten} counted them
   */
  @Code(value = 7, plain = true)
  record Wrote(
      int handle, long offset, long length, int digest, boolean digested, boolean unflushed)
      implements Entry {}

  /** The job handed this many bytes, before compression, to its library. */
  @Code(value = 8, plain = true)
  record DataWritten(int handle, long bytes) implements Entry {}

  /** A flush ended; {@code remaining} of the job's bytes belong to datasets it left out. */
  @Code(value = 9, plain = true)
  record Flushed(int handle, long remaining) implements Entry {}

  /** The file is now in SWMR mode. */
  @Code(10)
  record SwmrStarted(int handle) implements Entry {}

  /** The file was cut or extended to this length. */
  @Code(11)
  record Resized(int handle, long length) implements Entry {}

  /**
   * The writer has closed the target. A Zarr store needs no such entry.
   *
   * @param finished whether the library finished the file, as opposed to losing its descriptor
   */
  @Code(12)
  record Closed(int handle, boolean finished) implements Entry {}

  /** The file's version as the writer {@code found} it, or else as it leaves it. */
  @Code(36)
  record VersionSeen(int handle, long version, boolean found) implements Entry {}

  /** A file of a store, at {@code key} below its root, was opened to be rewritten in place. */
  @Code(value = 13, plain = true)
  record ChunkOpened(int handle, String key) implements Entry {}

  /**
   * A file of a store, chunk or metadata, is written: closed, or renamed into place.
   *
   * @param inPlace whether this ends a {@link ChunkOpened}
   * @param basedOn the version that the writer read to make this one
   * @param replaced the version that was there just before
   * @param produced the version that is there now
   * @param basisDigest of what the writer read; taken only where times are whole seconds
   */
  @Code(value = 14, plain = true)
  record ChunkWritten(
      int handle,
      String key,
      long length,
      int digest,
      boolean digested,
      boolean inPlace,
      long basedOn,
      long replaced,
      long produced,
      int basisDigest,
      boolean basisDigested)
      implements Entry {}

  /** A file of a store was deleted or moved away; with a trailing slash, a whole folder was. */
  @Code(15)
  record ChunkRemoved(int handle, String key, long basedOn, long replaced) implements Entry {}

  /**
   * The job could not decode a chunk.
   *
   * @param key the chunk's key in a store, or in HDF5 its dataset's name; empty if not known
   * @param version what the job read
   * @param length how many bytes it read
   * @param readAt the monotonic clock when it opened the chunk
   */
  @Code(16)
  record DecodeFailed(
      int handle, String key, String codec, String detail, long version, long length, long readAt)
      implements Entry {}

  /** A target has a new path. This writer's handles follow it. */
  @Code(17)
  record Renamed(Format format, boolean shared, String from, String to) implements Entry {}

  /** Like {@link Renamed}, between a shared file system and a host's own. */
  @Code(48)
  record Moved(Format format, boolean fromShared, String from, boolean toShared, String to)
      implements Entry {}

  /** A target was deleted. This writer's handles to it are no longer valid. */
  @Code(18)
  record Removed(boolean shared, String path) implements Entry {}

  /**
   * A file that was a target was truncated to zero length, whether or not an {@link Opened}
   * follows.
   */
  @Code(19)
  record Emptied(boolean shared, String path) implements Entry {}

  /**
   * A write, sync, close or rename failed because of the file system.
   *
   * @param handle the target, or 0 for any other file
   * @param error the name of {@code errno}, such as "ENOSPC"
   * @param fileSystem the mount's type, such as "tmpfs"
   * @param freeBytes what the user could still write there, or -1 if that is not known
   */
  @Code(20)
  record WriteFailed(
      int handle,
      String call,
      String error,
      String path,
      String mount,
      String fileSystem,
      boolean shared,
      long freeBytes)
      implements Entry {}

  /**
   * This many opens and stats went to a shared mount in the {@code nanos} before this entry.
   *
   * @param busiest a {@code COUNT PATH} line for each of the few paths that were asked for most
   */
  @Code(value = 21, plain = true)
  record OpensCounted(String mount, long count, long nanos, String busiest) implements Entry {}

  /**
   * The writer has entered a call on a collectively opened file that needs all its ranks. Such
   * calls do not nest: only the outermost is recorded.
   *
   * @param closing whether the call is known to be a close; under a static HDF5 it cannot be
   */
  @Code(22)
  record CallEntered(int handle, String call, boolean closing) implements Entry {}

  /** The call of the last {@link CallEntered} has returned. */
  @Code(23)
  record CallLeft(int handle) implements Entry {}

  /**
   * What {@code run} has learnt of one rank of a launch.
   *
   * @param rank -1 if this only says that the launch happened
   * @param watched false if the rank, or a process of it, escaped capture
   */
  @Code(24)
  record RankSeen(String launch, int rank, int ranks, boolean watched) implements Entry {}

  /** Part of the job has escaped capture. The cause is a phrase, and the advice a sentence. */
  @Code(25)
  record Unwatched(String cause, String advice) implements Entry {}

  /** The job has written a target in a folder, or run a program, that this pattern excludes. */
  @Code(26)
  record Excluded(boolean folder, String pattern) implements Entry {}

  /** Why the guard does not flush a file. The event's schema explains each. */
  enum Obstacle {
    UNKNOWN,
    FILTERED,
    VARIABLE_LENGTH,
    COPIED,
    VIRTUAL,
    UPDATED,
    SELF_FLUSHED,
    UNEVEN_RECORDS,
    NESTED,
    PARALLEL,
    DRIVER,
    HIDDEN,
    NETCDF3,
    FAILED,
    NO_ROOM,
    NO_LOG,
    UNRESTORED
  }

  /** The guard of {@code run --guard} leaves this file alone; {@code dataset} may be empty. */
  @Code(30)
  record GuardSkipped(int handle, Obstacle obstacle, String dataset) implements Entry {}

  /** What the guard does for a file. The event's schema explains each. */
  enum Protection {
    NONE,
    FLUSHES,
    ROLLBACK,
    ROLLBACK_ON_REQUEST
  }

  /** From here on, the guard protects the file in this way. At first it has {@code NONE}. */
  @Code(31)
  record Protected(int handle, Protection protection) implements Entry {}

  /** It is the NetCDF library that writes this HDF5 file. */
  @Code(32)
  record NetcdfOpened(int handle) implements Entry {}

  /**
   * This process has rolled a file back in place, because the file's guarded writer had died.
   *
   * @param commitMillis the time of day of the commit that it now holds, since 1970
   * @param displacedBytes what the writer had written since then, which is now in a side file
   */
  @Code(33)
  record Restored(boolean shared, String path, long commitMillis, long displacedBytes)
      implements Entry {}

  /**
   * A part, in hexadecimal, of what {@code H5Tencode} gives for the next {@link DatasetDescribed}.
   * A type may be longer than an entry.
   */
  @Code(40)
  record DatasetTyped(int handle, long dataset, int offset, String bytes) implements Entry {}

  /**
   * An HDF5 dataset was created, got its name, or is about to be changed for the first time under
   * this handle. Shapes and positions are unsigned decimal numbers with spaces between.
   *
   * @param dataset the address of its object header, which names it in other entries
   * @param whole false if its filters or its fill value were too large, and are left out
   * @param typeBytes the length of its type, or 0 if that could not be recorded
   * @param path empty while it has no name
   * @param filters an {@code ID FLAGS VALUE...} line for each
   * @param fill in hexadecimal; empty for the default
   */
  @Code(41)
  record DatasetDescribed(
      int handle,
      long dataset,
      boolean created,
      boolean whole,
      Storage storage,
      int typeBytes,
      String path,
      String shape,
      String maxShape,
      String chunk,
      String filters,
      String fill)
      implements Entry {}

  /** A dataset has a new shape. */
  @Code(value = 42, plain = true)
  record DatasetResized(int handle, long dataset, String shape) implements Entry {}

  /** A contiguous dataset has this space allocated in the file. */
  @Code(43)
  record DatasetStored(int handle, long dataset, long offset, long length) implements Entry {}

  /**
   * A chunk, or with no position a whole dataset, has this space, in which writes that do not name
   * it put its data: those of the {@code H5Ocopy} that has just ended, or those of any rank.
   *
   * @param offset negative if the places of a copy's chunks could not be listed
   */
  @Code(63)
  record DataPlaced(int handle, long dataset, long offset, long length, int mask, String position)
      implements Entry {}

  /** A link inside an HDF5 file has a new path or, if that is empty, is deleted. */
  @Code(44)
  record LinkMoved(int handle, String from, String to) implements Entry {}

  /**
   * The {@link Wrote} that follows at this offset is for a dataset.
   *
   * @param mask a set bit for each filter that was skipped
   * @param position its chunk's place in the grid; empty if the write merely fell in a call on the
   *     dataset, and may be metadata
   */
  @Code(value = 45, plain = true)
  record WriteAttributed(int handle, long dataset, long offset, int mask, String position)
      implements Entry {}

  /**
   * An action of a writer that is evidence for or against a loss of data. The event's schema
   * explains each.
   */
  enum DataAction {
    UNKNOWN,
    DISCARDED,
    SOURCE_DISCARDED,
    FILL_WRITTEN,
    MISSED,
    MISSED_BY_COPY,
    COPIED,
    COORDINATE_CHANGED,
    SAVE_FAILED,
    REOPENED_UNCLOSED,
    CHUNK_FILLED,
    LEFT_UNFINISHED
  }

  /**
   * The writer did something to the target at a path, which it need not have opened.
   *
   * @param array its path below a store's root
   * @param bytes the size that a file had
   * @param age the nanoseconds since the writer opened the array
   */
  @Code(55)
  record DataNoted(
      DataAction action, boolean shared, String path, String array, long bytes, long age)
      implements Entry {}

  /**
   * In a {@link Recording}: a heartbeat, which ends each of the recorder's writes.
   *
   * @param wallNanos the time of day at this entry, by the folder's clock if the host's is far off
   * @param horizon the monotonic clock up to which the recording has all that was journalled
   * @param writers how many journals have more to come
   */
  @Code(60)
  record RecorderBeat(
      String host, String bootId, String spool, long wallNanos, long horizon, int writers)
      implements Entry {}

  /**
   * In a {@link Recording}: the rest of the frame is a journal's entries from {@code position} on.
   *
   * @param after a position that the journal's earlier frames have reached, unless one is lost
   * @param pid the writer's pid on the host
   * @param torn how many of its segments could not be read to their end
   * @param dropped this and the next three are copied from the {@link Segment}'s header
   */
  @Code(61)
  record JournalCopied(
      String name,
      long after,
      long position,
      int pid,
      int torn,
      long dropped,
      Limit limit,
      long calls,
      String lastCall)
      implements Entry {}

  /**
   * In a {@link Recording}: the journal is complete, as its writer is gone or its run is over.
   *
   * @param seenAt the monotonic clock when that was noticed
   * @param waitStatus how it ended if it was seen as a zombie, or else 0
   * @param residentBytes its memory when last seen alive, or 0
   * @param oomKillCounted whether its control group's count of such kills has risen
   */
  @Code(62)
  record JournalEnded(
      String name, long seenAt, int waitStatus, long residentBytes, boolean oomKillCounted)
      implements Entry {}
}
