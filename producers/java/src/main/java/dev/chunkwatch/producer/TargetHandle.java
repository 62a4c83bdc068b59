package dev.chunkwatch.producer;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.FileVersions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One target in the journal. The first entry opens it, and entries after {@link #close} are
 * ignored.
 */
final class TargetHandle {
  /** Java keeps only the text of errno. These are the failures that a file system causes. */
  private static final Map<String, String> ERRNO_BY_TEXT =
      Map.of(
          "No space left on device", "ENOSPC",
          "quota exceeded", "EDQUOT",
          "Input/output error", "EIO",
          "Stale file handle", "ESTALE",
          "File too large", "EFBIG",
          "Read-only file system", "EROFS");

  private static final int MAX_CAUSES = 20;

  /** Makes an entry, or null for none. */
  interface EntryFactory {
    @Nullable Entry make(int handle, TargetLocation location) throws IOException;
  }

  private final ProcessJournal journal;
  private final Path target;
  private final Entry.Format format;
  private final Entry.Access access;
  private @Nullable TargetLocation location;
  private int number;
  private volatile boolean closed;

  TargetHandle(ProcessJournal journal, Path target, Entry.Format format, Entry.Access access) {
    this.journal = journal;
    this.target = target;
    this.format = format;
    this.access = access;
  }

  void write(EntryFactory factory) {
    journal.write(
        () -> {
          TargetLocation opened = closed ? null : open();
          return opened == null ? null : factory.make(number, opened);
        });
  }

  private synchronized TargetLocation open() throws IOException {
    if (location == null) {
      TargetLocation found = journal.locate(target);
      number = journal.newHandle();
      journal.write(
          () -> new Entry.Opened(number, format, access, found.shared(), false, found.text()));
      location = found;
    }
    return location;
  }

  void failed(String call, String key, Throwable failure) {
    write(
        (handle, at) -> {
          String errno = errno(failure);
          return errno == null
              ? null
              : new Entry.WriteFailed(
                  handle,
                  call,
                  errno,
                  at.path().resolve(key).toString(),
                  at.mount().toString(),
                  at.fileSystem().type(),
                  at.shared(),
                  freeBytes(at));
        });
  }

  synchronized void close(boolean finished) {
    if (location != null) {
      if (format != Entry.Format.ZARR) {
        write((handle, at) -> new Entry.VersionSeen(handle, FileVersions.of(at.path()), false));
      }
      write((handle, at) -> new Entry.Closed(handle, finished));
    }
    closed = true;
  }

  /** Leaves the buffer's position as it is. */
  static int digest(ByteBuffer bytes) {
    CRC32C digest = new CRC32C();
    digest.update(bytes.duplicate());
    return (int) digest.getValue();
  }

  private static long freeBytes(TargetLocation location) {
    try {
      return location.fileSystem().getUsableSpace();
    } catch (IOException e) {
      return -1;
    }
  }

  private static @Nullable String errno(Throwable failure) {
    Throwable cause = failure;
    for (int i = 0; cause != null && i < MAX_CAUSES; i++, cause = cause.getCause()) {
      for (var known : ERRNO_BY_TEXT.entrySet()) {
        if (String.valueOf(cause.getMessage()).contains(known.getKey())) {
          return known.getValue();
        }
      }
    }
    return null;
  }
}
