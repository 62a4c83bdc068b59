package dev.chunkwatch.streams.projection.revalidation;

import java.util.List;

/**
 * A request to read the target again.
 *
 * @param changes the target's count of changes when it was made
 * @param whole whether a sample will not do
 * @param asks the ids of the Revalidate records that it answers
 * @param background whether it only completes a sampled check, with nobody waiting
 */
record CheckRequest(
    String id, long changes, boolean whole, List<String> asks, boolean background) {}
