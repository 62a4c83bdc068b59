package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Something in a store, wherever the store is kept. */
public sealed interface Location {
  /** The value of a key. */
  record File(long size, SourceOpener opener) implements Location {}

  /** The keys that share a prefix. */
  non-sealed interface Folder extends Location {
    /** Equal for one folder that links make reachable by several keys. */
    Object identity();

    /** Whether the last step to it was a link. */
    default boolean isLinked() {
      return false;
    }

    /** Gives each name once, in any order. */
    void list(Consumer<String> names) throws IOException;

    /**
     * Null if nothing has this name.
     *
     * @throws IOException also for a pipe, a device, or a link that may not or cannot be followed
     */
    @Nullable Location child(String name) throws IOException;
  }

  /** The key of a name under a prefix; the root's prefix is empty. */
  static String key(String prefix, String name) {
    return prefix.isEmpty() ? name : prefix + "/" + name;
  }
}
