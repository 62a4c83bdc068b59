package dev.chunkwatch.schemas;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a record of the log is about, written as {@code KIND:NAME}. A target's name is {@code
 * HOST:PATH}, with no host on a shared file system, so that equal paths there are one target.
 */
public record Key(Kind kind, String name) {

  /** The kinds of thing that a record can be about. */
  public enum Kind {
    TARGET,
    JOB,
    NODE,
    MOUNT,
    CLOCK,
    SILENCE;

    private final String word = name().toLowerCase(Locale.ROOT);
  }

  public Key {
    if (name.indexOf('\0') >= 0
        || (kind == Kind.TARGET && !name.startsWith(":/", name.indexOf('/') - 1))) {
      throw new IllegalArgumentException("not the name of a " + kind.word + ": " + name);
    }
  }

  /** A target on one host's own file system, or with a null host on a shared one. */
  public static Key target(@Nullable String host, String path) {
    return new Key(Kind.TARGET, (host == null ? "" : host.replace('/', '_')) + ":" + path);
  }

  /** {@code id} is a {@link JobId} as text. */
  public static Key job(String id) {
    return new Key(Kind.JOB, id);
  }

  public static Key node(String id) {
    return new Key(Kind.NODE, id);
  }

  /** The key of one partition's ticks, which go there whatever the key hashes to. */
  public static Key clock(int partition) {
    return new Key(Kind.CLOCK, Integer.toString(partition));
  }

  /** One user's use of one shared mount. */
  public static Key mount(String user, String mount) {
    return new Key(Kind.MOUNT, user + ":" + mount);
  }

  /**
   * The inverse of {@link #toString}.
   *
   * @throws IllegalArgumentException if the text is not a key
   */
  public static Key parse(String text) {
    for (Kind kind : Kind.values()) {
      if (text.startsWith(kind.word) && text.startsWith(":", kind.word.length())) {
        return new Key(kind, text.substring(kind.word.length() + 1));
      }
    }
    throw new IllegalArgumentException("not a key: " + text);
  }

  /** A target's absolute path. */
  public String path() {
    return name.substring(name.indexOf('/'));
  }

  /** The host that alone sees a target, or null if it is on a shared file system. */
  public @Nullable String host() {
    int end = name.indexOf('/') - 1;
    return end == 0 ? null : name.substring(0, end);
  }

  /** Keys are compared for every event, and a record's own methods are slow until optimised. */
  @Override
  public boolean equals(Object other) {
    return other instanceof Key key && kind == key.kind && name.equals(key.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return kind.word + ":" + name;
  }
}
