package dev.chunkwatch.revalidator.queue;

import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Tells where a successor must resume in one partition. Requests are answered in any order, and
 * each takes up a stretch of the log: from its first digest page to the request itself.
 */
final class OffsetTracker {
  private final NavigableMap<Long, Stretch> stretches = new TreeMap<>();
  private long next;

  synchronized void read(long offset) {
    next = offset + 1;
  }

  /** Holds the log from this offset on. */
  synchronized Stretch hold(long first) {
    Stretch stretch = new Stretch(first);
    stretches.put(first, stretch);
    return stretch;
  }

  /**
   * The first offset that is not answered, or an earlier one: resuming within a stretch would
   * answer its request again without all of its digests.
   */
  synchronized long resumeAt() {
    long offset =
        stretches.values().stream()
            .filter(stretch -> !stretch.released)
            .mapToLong(stretch -> stretch.first)
            .findFirst()
            .orElse(next);
    for (Stretch earlier : stretches.headMap(offset, false).descendingMap().values()) {
      if (earlier.last >= offset) {
        offset = earlier.first;
      }
    }
    stretches.headMap(offset).clear();
    return offset;
  }

  /** The records that one answer depends on. */
  final class Stretch {
    private final long first;
    private long last;
    private boolean released;

    private Stretch(long first) {
      this.first = first;
      this.last = first;
    }

    void extendTo(long offset) {
      synchronized (OffsetTracker.this) {
        last = offset;
      }
    }

    void release() {
      synchronized (OffsetTracker.this) {
        released = true;
        if (first == last) {
          stretches.remove(first);
        }
      }
    }
  }
}
