package dev.chunkwatch.queries.listing;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How up to date the lists are.
 *
 * @param asOf all that was committed by then has been read; null while it is loading
 * @param problem why it is not live, if that is known
 * @param dropped how many old records were dropped to save memory
 * @param historySince an embedded stack has dropped the settled history before this; else null
 * @param history sentences on what it has dropped, and on a data folder that is over its cap
 */
public record Freshness(
    State state,
    @Nullable Instant asOf,
    @Nullable String problem,
    long dropped,
    @Nullable Instant historySince,
    List<String> history) {

  /** Whether the lists follow the topics. */
  public enum State {
    LOADING,
    LIVE,
    STALE
  }
}
