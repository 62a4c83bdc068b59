package dev.chunkwatch.agent.shipping;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Counts a file system's inodes with stat(1), since Java cannot. That costs a process, so it counts
 * only every few seconds unless they are running out. One thread at a time may use it.
 */
final class InodeCounter {
  private static final long COUNT_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(5);

  /**
   * Inodes are running out if more than one in this many of the free ones went since the last
   * count.
   */
  private static final int FREE_PER_LOSS = 1000;

  private final Map<Path, Count> latest = new HashMap<>();

  record Count(long free, long total, long at, boolean falling) {}

  /**
   * Counts for a folder under the quota or mount point {@code top}. Returns null if no count is
   * due, the file system has no inode limit, or stat is missing.
   */
  @Nullable Count count(Path top, Path folder, long now) {
    latest.values().removeIf(old -> now - old.at() > 2 * COUNT_INTERVAL_NANOS);
    Count last = latest.get(top);
    if (last != null && !last.falling() && now - last.at() < COUNT_INTERVAL_NANOS) {
      return null;
    }
    String[] words = stat(folder);
    long free = Long.parseLong(words[0]);
    long total = Long.parseLong(words[1]);
    boolean falling = last == null || last.free() - free > free / FREE_PER_LOSS;
    Count count = new Count(free, total, now, total > 0 && falling);
    latest.put(top, count);
    return total > 0 ? count : null;
  }

  private static String[] stat(Path folder) {
    String answer;
    try (var output =
        new ProcessBuilder("stat", "-f", "-c", "%d %c", folder.toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start()
            .getInputStream()) {
      answer = new String(output.readAllBytes(), US_ASCII).strip();
    } catch (IOException e) {
      answer = "";
    }
    return (answer.matches("[0-9]{1,18} [0-9]{1,18}") ? answer : "0 0").split(" ", -1);
  }
}
