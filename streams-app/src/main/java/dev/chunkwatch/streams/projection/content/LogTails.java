package dev.chunkwatch.streams.projection.content;

import com.fasterxml.jackson.annotation.JsonFormat;
import java.time.Duration;

/** Where two tails of the {@link ChangeLog} begin, in which conflicts are looked for. */
final class LogTails {
  /** Time for the events of slower nodes to arrive. */
  private static final Duration RECENT = Duration.ofSeconds(30);

  /** The effort of reading is counted in changes, and a row takes as much as this many. */
  private static final int ROW_EFFORT = 25;

  private static final long HISTORY_EFFORT = 250_000;

  /** Less than the history, so that one search overlaps the next. */
  private static final long EFFORT_BETWEEN_SEARCHES = 200_000;

  private Tail recent = new Tail(0, 0, 0, 0);
  private Tail history = recent;
  private long effort;
  private long effortAtSearch;

  /** The last rows, over one to two times a given length of some measure. */
  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  private record Tail(long row, long start, long nextRow, long nextStart) {
    Tail advance(long newRow, long measure, long length) {
      return measure - nextStart < length ? this : new Tail(nextRow, nextStart, newRow, measure);
    }
  }

  static LogTails from(long row, long now) {
    LogTails tails = new LogTails();
    tails.recent = new Tail(row, now, row, now);
    tails.history = new Tail(row, 0, row, 0);
    return tails;
  }

  void add(long row, int changes, long now) {
    recent = recent.advance(row, now, RECENT.toMillis());
    history = history.advance(row, effort, HISTORY_EFFORT);
    effort += ROW_EFFORT + changes;
  }

  /** The rows from here on include those of the last half minute. */
  long recentRow() {
    return recent.row;
  }

  /** The rows from here on are as many as one transaction may search. */
  long historyRow() {
    return history.row;
  }

  boolean isSearchDue() {
    return effort - effortAtSearch >= EFFORT_BETWEEN_SEARCHES;
  }

  void noteSearch() {
    effortAtSearch = effort;
  }

  long historyEffort() {
    return effort - history.start;
  }
}
