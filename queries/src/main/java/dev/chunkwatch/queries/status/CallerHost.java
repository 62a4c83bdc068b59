package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.Suspension;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The evidence about a job that is not in Kafka, and that only the caller's host can see. */
public interface CallerHost {
  /** Waits until the journals of this host's ended writers are shipped. False at the deadline. */
  boolean awaitShipping(Instant deadline) throws IOException, InterruptedException;

  /** Whether a journal is still to be shipped. */
  boolean hasJournals() throws IOException;

  Path spoolFolder();

  /** How many runs of a job have begun on this host, and have an end that is not shipped. */
  int openRuns(String job);

  /** Why runs of the caller's job were not watched. The event log never hears of those. */
  Set<String> unwatchedReasons(String job) throws IOException;

  /** Counts the files of an {@code --expect} on disk. */
  FileCount count(Expectation files) throws InterruptedException;

  /** Whether no task of these arrays is left in the scheduler's queue. Empty if it cannot tell. */
  Optional<Boolean> haveLeftTheQueue(List<String> arrays) throws InterruptedException;

  /** Whether the scheduler says that a job is no task of an array. */
  boolean deniesArray(String schedulerJob) throws InterruptedException;

  Suspension suspension(String schedulerJob, @Nullable String cluster) throws InterruptedException;
}
