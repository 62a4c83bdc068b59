package dev.chunkwatch.queries.listing;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How far the board can be trusted.
 *
 * @param asOf all that was committed by then has been read; null while it is loading
 * @param problem why it is not live, if that is known
 * @param dropped how many old records were let go for want of memory
 */
public record Freshness(
    State state, @Nullable Instant asOf, @Nullable String problem, long dropped) {

  /** Whether the board follows the topics. */
  public enum State {
    LOADING,
    LIVE,
    STALE
  }
}
