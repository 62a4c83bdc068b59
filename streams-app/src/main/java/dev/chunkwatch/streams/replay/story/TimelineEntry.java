package dev.chunkwatch.streams.replay.story;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One line of a story's timeline.
 *
 * @param trouble whether something went wrong
 * @param writer the id of the writer that it is about
 * @param path the path of the target that it is about
 */
public record TimelineEntry(
    Instant at,
    Kind kind,
    boolean trouble,
    @Nullable String writer,
    @Nullable String path,
    String text) {

  /** CHANGE is a rename, a deletion, a truncation to zero or the start of SWMR mode. */
  public enum Kind {
    RUN,
    OPEN,
    FLUSH,
    CLOSE,
    CHANGE,
    FAILURE,
    LOSS,
    END,
    NODE,
    VERDICT,
    ALERT
  }
}
