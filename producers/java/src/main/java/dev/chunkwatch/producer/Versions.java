package dev.chunkwatch.producer;

import static java.util.Objects.requireNonNull;

import dev.chunkwatch.journal.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Names one state of a chunk's file, as {@link Entry} defines it. */
final class Versions {
  private Versions() {}

  static long of(Path file) {
    try {
      Map<String, Object> status = Files.readAttributes(file, "unix:ino,size,lastModifiedTime");
      long inode = (Long) requireNonNull(status.get("ino"));
      long size = (Long) requireNonNull(status.get("size"));
      FileTime modified = (FileTime) requireNonNull(status.get("lastModifiedTime"));
      long hash = mix(mix(mix(inode) ^ size) ^ modified.to(TimeUnit.NANOSECONDS));
      return hash == Entry.NO_VERSION || hash == Entry.ABSENT ? 2 : hash;
    } catch (NoSuchFileException e) {
      return Entry.ABSENT;
    } catch (IOException e) {
      return Entry.NO_VERSION;
    }
  }

  private static long mix(long value) {
    long mixed = (value ^ (value >>> 32)) * 0x9e3779b97f4a7c15L;
    return mixed ^ (mixed >>> 29);
  }
}
