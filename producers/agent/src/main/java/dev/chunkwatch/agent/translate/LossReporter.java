package dev.chunkwatch.agent.translate;

import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalView;

/**
 * Reports a journal's lost entries: those that its writer dropped, and those that the agent could
 * not use.
 */
public final class LossReporter {
  private static final long EARLY_REPORT_INTERVAL_NANOS = 5_000_000_000L;

  private final JournalView reader;
  private final JournalProgress progress;
  private long reported;
  private long reportedEarly;
  private long reportedEarlyAt;

  public LossReporter(JournalView reader, JournalProgress progress, long now) {
    this.reader = reader;
    this.progress = progress;
    reportedEarlyAt = now - 2 * EARLY_REPORT_INTERVAL_NANOS;
  }

  /**
   * Reports a loss once the journal is drained, so that the report follows all events that it may
   * affect. A writer that outruns the agent may never be drained, so losses are also reported
   * early. Otherwise its closed targets would be compared with digests that miss a write.
   */
  public void report(long now, boolean drained, EntryTranslator translator) {
    // A journal that ends without its first entry has lost at least that.
    long minimum = drained && progress.started == null ? 1 : 0;
    long count = Math.max(minimum, reader.dropped() + progress.unusable);
    if (drained && count > reported) {
      reported = reportedEarly = count;
      translator.observeDrop(now, new Drop(count, cause()));
    } else if (count > reportedEarly && now - reportedEarlyAt > EARLY_REPORT_INTERVAL_NANOS) {
      reportedEarly = count;
      reportedEarlyAt = now;
      translator.observeDrop(now, new Drop(count, cause()));
    }
  }

  private String cause() {
    Entry.Limit limit = progress.unusable > 0 ? progress.exceededLimit : reader.exceededLimit();
    return switch (limit) {
      case PATH -> "a path was over 4,095 bytes or not UTF-8";
      case OPEN_TARGETS -> "too many files were open";
      case ENTRY_SIZE -> "an entry was too large for the journal";
      case NONE -> causeWithinLimits();
    };
  }

  private String causeWithinLimits() {
    if (progress.unusable > 0) {
      return "a journal was unreadable";
    }
    return progress.started == null
        ? "the spool had no room for a journal"
        : "the spool was full, or its agent too far behind";
  }
}
