package dev.chunkwatch.revalidator.access;

import java.nio.file.Path;
import java.util.List;

/**
 * A revalidator's host and limits.
 *
 * @param host this host's name, as agents give it in the keys of targets on its local disks
 * @param threads how many chunks are read or decoded at once, over all checks
 * @param readBytesPerSecond the read rate over all checks; 0 for no limit
 * @param roots the folders that may be read; empty for anywhere
 */
public record RevalidatorConfig(
    String host, int threads, long readBytesPerSecond, List<Path> roots) {
  public RevalidatorConfig {
    if (threads < 1) {
      throw new IllegalArgumentException("a revalidator needs at least 1 thread, not " + threads);
    }
    if (readBytesPerSecond < 0) {
      throw new IllegalArgumentException("a read rate cannot be negative: " + readBytesPerSecond);
    }
    roots = List.copyOf(roots);
  }
}
