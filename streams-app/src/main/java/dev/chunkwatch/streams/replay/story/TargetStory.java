package dev.chunkwatch.streams.replay.story;

import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What happened to one target. In a job's story it counts only that job's work.
 *
 * @param writers how many processes opened it to write
 * @param bytesWritten the bytes that reached it, rewrites included
 * @param unflushed the job's bytes that no flush had made reachable, each point holding until the
 *     next; thinned so that peaks and troughs stay
 * @param flushes an even sample of their times
 * @param removed whether it was deleted or renamed away
 * @param verdict null if none has come since it was last written
 */
public record TargetStory(
    Key key,
    int writers,
    long bytesWritten,
    List<Point> unflushed,
    Excerpt<Instant> flushes,
    Excerpt<Loss> losses,
    boolean removed,
    @Nullable Verdict verdict) {

  /** Whether it has lost nothing, and has no verdict but intact. */
  public boolean isHealthy() {
    return losses.total() == 0 && (verdict == null || verdict.getOutcome() == Outcome.INTACT);
  }

  /** A count of bytes from this time on. */
  public record Point(Instant at, long bytes) {}

  /**
   * Data that the target has lost, or may have.
   *
   * @param bytes how much was never flushed; 0 for any other loss
   * @param why a sentence
   * @param feared true if the writer's node is only silent, so that the writer may still finish
   */
  public record Loss(Instant at, long bytes, String why, boolean feared) {}
}
