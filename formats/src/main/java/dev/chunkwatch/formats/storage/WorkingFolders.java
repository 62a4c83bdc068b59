package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Finds out, after a failure, whether a folder that Chunkwatch writes to is full or unwritable. */
public final class WorkingFolders {
  /** The codecs' native libraries are unpacked into the temporary folder. */
  private static final long MIN_TEMPORARY_BYTES = 4 << 20;

  private WorkingFolders() {}

  /** Whether less than this is free, or a quota or the inodes are used up. */
  public static boolean isFull(Path folder, long minBytes) {
    if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      return false;
    }
    try {
      Path probe = Files.createTempFile(folder, "chunkwatch-probe", "");
      try {
        Files.write(probe, new byte[1 << 16]);
      } finally {
        Files.delete(probe);
      }
    } catch (IOException e) {
      return String.valueOf(e.getMessage()).matches(".*(No space left|[Qq]uota exceeded).*");
    }
    // A file system that tells no size has no free bytes either.
    return folder.toFile().getTotalSpace() > 0 && folder.toFile().getUsableSpace() < minBytes;
  }

  /** What is wrong with the temporary folder and what to do, if anything is. */
  public static Optional<String> temporaryFolderTrouble() {
    Path folder = Path.of(System.getProperty("java.io.tmpdir"));
    String form =
        "the temporary folder %s %s; CHUNKWATCH_JAVA_OPTS=-Djava.io.tmpdir=DIR names another";
    if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      return Optional.of(form.formatted(folder, "cannot be written to"));
    }
    return isFull(folder, MIN_TEMPORARY_BYTES)
        ? Optional.of(form.formatted(folder, "is full"))
        : Optional.empty();
  }
}
