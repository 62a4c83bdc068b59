package dev.chunkwatch.producer;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.FileVersions;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * One file that this process writes. If the process ends before {@link #close}, the file gets a
 * {@code missing-close} alert.
 *
 * <p>Report each step after it has succeeded. If reported bytes are overwritten, report that write
 * too, or they will be considered damaged.
 */
public final class FileWatch implements AutoCloseable {
  private final TargetHandle file;

  FileWatch(ProcessJournal journal, Path path, Chunkwatch.Mode mode, Entry.Format format) {
    var access = mode == Chunkwatch.Mode.CREATE ? Entry.Access.CREATE : Entry.Access.UPDATE;
    file = new TargetHandle(journal, path, format, access);
    file.write(
        (handle, location) ->
            mode == Chunkwatch.Mode.CREATE
                ? null
                : new Entry.VersionSeen(handle, FileVersions.of(location.path()), true));
  }

  /**
   * The bytes between the buffer's position and its limit were written at {@code offset}. Their
   * digest is taken, and the buffer is neither changed nor kept.
   */
  public void chunkWritten(long offset, ByteBuffer bytes) {
    file.write(
        (handle, location) ->
            new Entry.Wrote(
                handle, offset, bytes.remaining(), TargetHandle.digest(bytes), true, true));
  }

  /**
   * Bytes that the caller cannot see were written at {@code offset}. They are not compared later.
   */
  public void chunkWritten(long offset, long length) {
    file.write((handle, location) -> new Entry.Wrote(handle, offset, length, 0, false, true));
  }

  /** The file was cut or extended. */
  public void resized(long length) {
    file.write((handle, location) -> new Entry.Resized(handle, length));
  }

  /** The file is now in SWMR mode, so data that waits too long for a flush raises an alert. */
  public void swmrStarted() {
    file.write((handle, location) -> new Entry.SwmrStarted(handle));
  }

  /** All that was written so far would survive the end of this process. */
  public void flushed() {
    file.write((handle, location) -> new Entry.Flushed(handle, 0));
  }

  /**
   * Reports that a write threw this exception. A full disk, a quota or a failing device raises
   * {@code write-failed}.
   */
  public void writeFailed(Throwable failure) {
    file.failed("write", "", failure);
  }

  /** The library could not finish the file. Later calls, {@link #close} too, do nothing. */
  public void abandon() {
    file.close(false);
  }

  /** The library has finished the file. Later calls do nothing. */
  @Override
  public void close() {
    file.close(true);
  }
}
