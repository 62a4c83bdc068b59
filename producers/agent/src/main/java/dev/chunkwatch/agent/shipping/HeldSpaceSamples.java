package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.agent.shipping.SpaceSampler.Sample;
import dev.chunkwatch.agent.shipping.SpaceSampler.Source;
import dev.chunkwatch.agent.translate.EventBatcher;
import dev.chunkwatch.avro.SpaceSample;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds back samples of free space while they show no change, since a record costs far more than a
 * sample in it. A change sends all that were held, so the monitor sees the same trend.
 */
final class HeldSpaceSamples {
  private static final long MAX_HOLD_NANOS = 30_000_000_000L;

  /** A change is more than one part in this many of what is free. */
  private static final int PARTS = 100;

  private final Map<Source, Series> all = new HashMap<>();
  private boolean changed;

  private static final class Series {
    final List<Sample> held = new ArrayList<>();
    final Level bytes = new Level();
    final Level inodes = new Level();
    boolean due;
  }

  /** A free amount, as it was at the first sample or the last change. */
  private static final class Level {
    private long known = -1;

    boolean changesTo(@Nullable Long free) {
      if (free == null) {
        return false;
      }
      boolean changes = known >= 0 && Math.abs(free - known) > known / PARTS;
      known = changes || known < 0 ? free : known;
      return changes;
    }
  }

  void addAll(List<Sample> samples) {
    for (Sample sample : samples) {
      SpaceSample space = sample.space();
      Series series = all.computeIfAbsent(sample.source(), unused -> new Series());
      series.held.add(sample);
      boolean changes = series.bytes.changesTo(space.getFreeBytes());
      changes |= series.inodes.changesTo(space.getFreeInodes());
      changed |= changes;
      series.due |= changes || sample.time() - series.held.get(0).time() >= MAX_HOLD_NANOS;
    }
  }

  boolean showAChange() {
    return changed;
  }

  /** The latest sample's writer sends them all, as the others may have ended. */
  void sendDue(EventBatcher batches) {
    for (Series series : all.values()) {
      if (series.due) {
        JournalFollower writer = series.held.get(series.held.size() - 1).follower();
        series.held.forEach(sample -> writer.addJobEvent(sample.time(), sample.space(), batches));
        series.held.clear();
        series.due = false;
      }
    }
    changed = false;
  }

  /** Forgets the samples of all other runs. */
  void retainRuns(Set<String> runs) {
    all.keySet().removeIf(source -> !runs.contains(source.run()));
  }
}
