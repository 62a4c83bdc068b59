package dev.chunkwatch.revalidator.queue;

import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Computes the offset to commit for one partition. Requests are answered in any order, and each
 * holds a range of offsets until then: from its first digest page to the request itself.
 */
final class OffsetTracker {
  private final NavigableMap<Long, Hold> holds = new TreeMap<>();
  private long next;

  synchronized void advanceTo(long offset) {
    next = offset;
  }

  /** Keeps commits from passing this offset until the hold is released. */
  synchronized Hold hold(long first) {
    Hold hold = new Hold(first);
    holds.put(first, hold);
    return hold;
  }

  /**
   * The first unanswered offset, or an earlier one: resuming inside a held range would answer its
   * request again without all of its digests.
   */
  synchronized long resumeAt() {
    long offset =
        holds.values().stream()
            .filter(hold -> !hold.released)
            .mapToLong(hold -> hold.first)
            .findFirst()
            .orElse(next);
    for (Hold earlier : holds.headMap(offset, false).descendingMap().values()) {
      if (earlier.last >= offset) {
        offset = earlier.first;
      }
    }
    holds.headMap(offset).clear();
    return offset;
  }

  synchronized boolean isAtEnd() {
    return resumeAt() == next;
  }

  /** The records that one answer depends on. */
  final class Hold {
    private final long first;
    private long last;
    private boolean released;

    private Hold(long first) {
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
          holds.remove(first);
        }
      }
    }
  }
}
