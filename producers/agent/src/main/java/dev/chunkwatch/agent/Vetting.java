package dev.chunkwatch.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.journal.Entry;

/** Keeps from the log what no writer can have meant. Each check throws {@link Unusable}. */
final class Vetting {
  /** Linux's {@code PATH_MAX} without its zero: a longer path cannot be opened to check it. */
  private static final int MAX_PATH_BYTES = 4095;

  /** What bytes that are no UTF-8 decode to. A path with it would name another file, or none. */
  private static final char REPLACEMENT = 0xfffd;

  private Vetting() {}

  /** A target's path. */
  static String path(String path) {
    Unusable.unless(path.startsWith("/"));
    return usable(path);
  }

  /** A file's path below its store's root. */
  static String key(String key) {
    Unusable.unless(!key.startsWith("/"));
    return usable(key);
  }

  /** An offset, a length or a count. */
  static long size(long size) {
    Unusable.unless(size >= 0);
    return size;
  }

  private static String usable(String path) {
    if (path.indexOf(REPLACEMENT) >= 0
        || (3 * path.length() > MAX_PATH_BYTES && path.getBytes(UTF_8).length > MAX_PATH_BYTES)) {
      throw new Unusable(Entry.Limit.PATH);
    }
    boolean climbs = path.contains("..") && ("/" + path + "/").contains("/../");
    Unusable.unless(!climbs && path.indexOf('\0') < 0);
    return path;
  }
}
