package dev.chunkwatch.agent.translate;

import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.MountTable;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds a path's mount point without touching its file system, cheaply enough for every open. */
final class MountPoints {
  private static final Duration MAX_AGE = Duration.ofSeconds(1);
  private static volatile Listing listing = Listing.read();

  private record Listing(Set<String> points, Instant expires) {
    static Listing read() {
      return new Listing(points(MountTable.read()), MonotonicClock.after(MAX_AGE));
    }

    private static Set<String> points(MountTable table) {
      return table.all().stream().map(MountTable.Mount::name).collect(Collectors.toSet());
    }
  }

  private MountPoints() {}

  /** Null if the mounts cannot be listed. */
  static @Nullable String of(String path) {
    if (MonotonicClock.hasPassed(listing.expires())) {
      listing = Listing.read();
    }
    Set<String> points = listing.points();
    for (int end = path.length(); end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (points.contains(path.substring(0, end))) {
        return path.substring(0, end);
      }
    }
    return points.contains("/") ? "/" : null;
  }
}
