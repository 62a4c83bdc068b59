package dev.chunkwatch.queries.access;

import org.jspecify.annotations.Nullable;

/** Somebody whose name is proven. An operator sees everything, and others only what is theirs. */
public record Viewer(String user, boolean operator) {
  /** Whoever holds the console's own token. */
  public static final Viewer NAMELESS_OPERATOR = new Viewer("", true);

  /** What has no owner is for operators alone. */
  public boolean sees(@Nullable String owner) {
    return operator || (!user.isEmpty() && user.equals(owner));
  }
}
