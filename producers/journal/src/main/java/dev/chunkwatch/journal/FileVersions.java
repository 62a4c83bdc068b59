package dev.chunkwatch.journal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;

/**
 * Computes a file's version exactly as the capture library does, so that the two can be compared.
 */
public final class FileVersions {
  private FileVersions() {}

  public static long of(Path file) {
    try {
      Map<String, Object> status = Files.readAttributes(file, "unix:ino,size,lastModifiedTime");
      long inode = (Long) requireNonNull(status.get("ino"));
      long size = (Long) requireNonNull(status.get("size"));
      return of(
          inode, size, ((FileTime) requireNonNull(status.get("lastModifiedTime"))).toInstant());
    } catch (NoSuchFileException e) {
      return Entry.ABSENT;
    } catch (IOException e) {
      return Entry.NO_VERSION;
    }
  }

  public static long of(long inode, long size, Instant modified) {
    // The set bit keeps a version apart from NO_VERSION and ABSENT.
    return hash(inode, size, modified.getEpochSecond(), modified.getNano()) | 2;
  }

  /** The capture library's {@code hash_bytes}, for whole words. */
  private static long hash(long... words) {
    long hash = mix((long) words.length * Long.BYTES + 1);
    for (long word : words) {
      hash = mix(mix(hash ^ word));
    }
    return mix(mix(hash));
  }

  private static long mix(long value) {
    long mixed = (value ^ (value >>> 32)) * 0x9e3779b97f4a7c15L;
    return mixed ^ (mixed >>> 29);
  }
}
