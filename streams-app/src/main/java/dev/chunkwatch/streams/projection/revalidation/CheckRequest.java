package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.streams.projection.UserChecks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request to read the target again.
 *
 * @param changes the target's count of changes when it was made
 * @param whole whether a sample will not do
 * @param asks the ids of the Revalidate records that it answers
 * @param background whether it only completes a sampled check, with nobody waiting
 * @param reader on whose behalf it reads
 */
record CheckRequest(
    String id,
    long changes,
    boolean whole,
    List<String> asks,
    boolean background,
    @Nullable OnBehalf reader) {
  /** The asks whose answer a user waits for. */
  List<String> awaitedAsks() {
    return asks.stream().filter(id -> !UserChecks.isUnasked(id)).toList();
  }
}
