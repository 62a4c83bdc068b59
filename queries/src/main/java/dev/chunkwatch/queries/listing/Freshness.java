package dev.chunkwatch.queries.listing;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How up to date the lists are.
 *
 * @param asOf all that was committed by then has been read; null while it is loading
 * @param problem why it is not live, if that is known
 * @param dropped how many old records were dropped to save memory
 */
public record Freshness(
    State state, @Nullable Instant asOf, @Nullable String problem, long dropped) {

  /** Whether the lists follow the topics. */
  public enum State {
    LOADING,
    LIVE,
    STALE
  }
}
