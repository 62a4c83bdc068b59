package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A file or a folder of a storage. */
public sealed interface StorageEntry {
  /** A file, which is not opened until it is read. */
  record File(long size, SourceOpener opener) implements StorageEntry {}

  /** A folder; in a storage without folders, the keys that share a prefix. */
  non-sealed interface Folder extends StorageEntry {
    /** Equal for one folder that links make reachable by several keys. */
    Object identity();

    /** Whether the last step to it was a link. */
    default boolean isLinked() {
      return false;
    }

    /** What a report must say about the way that this folder is listed. */
    default Optional<String> caveat() {
      return Optional.empty();
    }

    /** Gives each name once, in any order. */
    void list(Consumer<String> names) throws IOException;

    /**
     * Null if nothing has this name.
     *
     * @throws IOException also for a pipe, a device, or a link that may not or cannot be followed
     */
    @Nullable StorageEntry child(String name) throws IOException;

    /** Like {@link #child}, for a name that was just listed. */
    default StorageEntry requireChild(String name) throws IOException {
      StorageEntry child = child(name);
      if (child == null) {
        throw new NoSuchFileException(name);
      }
      return child;
    }

    /** Whether anything has this name, even something that cannot be read. */
    default boolean contains(String name) throws IOException {
      return child(name) != null;
    }
  }

  /** The key of a name under a prefix; the root's prefix is empty. */
  static String key(String prefix, String name) {
    return prefix.isEmpty() ? name : prefix + "/" + name;
  }
}
