package dev.chunkwatch.streams.replay.story;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One sentence of a story.
 *
 * @param trouble whether something went wrong
 * @param writer the id of the writer that it is about
 * @param path the target's
 */
public record TimelineEntry(
    Instant at,
    Kind kind,
    boolean trouble,
    @Nullable String writer,
    @Nullable String path,
    String text) {

  /** CHANGE is a rename, a deletion, an emptying or the start of SWMR mode. */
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
