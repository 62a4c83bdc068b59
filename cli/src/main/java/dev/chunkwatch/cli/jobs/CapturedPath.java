package dev.chunkwatch.cli.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Resolves a path as capture did, even if the target has since been deleted. */
public final class CapturedPath {
  /** Linux's own limit. */
  private static final int MAX_LINKS = 40;

  private CapturedPath() {}

  /** Follows each link that is still there, even if what it points to is not. */
  public static Path of(Path given) throws IOException {
    return resolve(given.toAbsolutePath(), MAX_LINKS);
  }

  private static Path resolve(Path path, int linksLeft) throws IOException {
    Path parent = path.getParent();
    if (parent == null || Files.exists(path)) {
      return path.toRealPath();
    }
    return Files.isSymbolicLink(path) && linksLeft > 0
        ? resolve(parent.resolve(Files.readSymbolicLink(path)), linksLeft - 1)
        : resolve(parent, linksLeft).resolve(path.getFileName()).normalize();
  }
}
