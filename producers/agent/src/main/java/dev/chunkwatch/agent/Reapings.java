package dev.chunkwatch.agent;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What parents have said of how their children ended. */
final class Reapings {
  private static final long KEEP_NANOS = 60_000_000_000L;

  private final Map<Child, List<Reaping>> byChild = new HashMap<>();

  record Child(long pidNamespace, int pid) {}

  /** {@code time} is when the parent reaped, {@code readAt} when the agent read of it. */
  record Reaping(int waitStatus, long time, long readAt) {}

  void add(Child child, Reaping reaping) {
    byChild.computeIfAbsent(child, unused -> new ArrayList<>()).add(reaping);
  }

  /** The first since {@code time}: any earlier was of another process with the same pid. */
  Optional<Reaping> firstSince(Child child, long time) {
    return byChild.getOrDefault(child, List.of()).stream()
        .filter(reaping -> reaping.time() >= time)
        .min(Comparator.comparingLong(Reaping::time));
  }

  void forgetOld(long now) {
    byChild.values().forEach(all -> all.removeIf(reaping -> now - reaping.readAt() > KEEP_NANOS));
    byChild.values().removeIf(List::isEmpty);
  }
}
