package dev.chunkwatch.agent.translate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.journal.Entry;

/**
 * Rejects values that no correct writer produces. Each check returns its argument, or throws {@link
 * UnusableEntryException}.
 */
public final class EntryValidator {
  /**
   * Linux's {@code PATH_MAX} without the terminator: a longer path cannot be opened to check it.
   */
  private static final int MAX_PATH_BYTES = 4095;

  /** Invalid UTF-8 decodes to this. A path with it would name another file, or none. */
  private static final char REPLACEMENT = 0xfffd;

  private EntryValidator() {}

  /** A target's path. */
  public static String path(String path) {
    UnusableEntryException.unless(path.startsWith("/"));
    return usable(path);
  }

  /** A file's path below its store's root. */
  static String key(String key) {
    UnusableEntryException.unless(!key.startsWith("/"));
    return usable(key);
  }

  /** An offset, a length or a count. */
  public static long size(long size) {
    UnusableEntryException.unless(size >= 0);
    return size;
  }

  private static String usable(String path) {
    if (path.indexOf(REPLACEMENT) >= 0
        || (3 * path.length() > MAX_PATH_BYTES && path.getBytes(UTF_8).length > MAX_PATH_BYTES)) {
      throw new UnusableEntryException(Entry.Limit.PATH);
    }
    boolean leavesFolder = path.contains("..") && ("/" + path + "/").contains("/../");
    UnusableEntryException.unless(!leavesFolder && path.indexOf('\0') < 0);
    return path;
  }
}
