package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Asks whether a job's output may be used, and has the monitor confirm that its verdicts still
 * hold.
 *
 * @param waiting whether to let the job end first
 * @param expectations the files that must be on disk
 */
public record StatusQuestion(
    JobLookup lookup,
    boolean waiting,
    Duration timeout,
    List<Expectation> expectations,
    JobStatus.Allowed allowed) {

  /** How long the monitor may take to confirm the verdicts, for a caller who does not wait. */
  private static final Duration CONFIRM_TIMEOUT = Duration.ofSeconds(20);

  /**
   * The job's status, with what the question itself has found.
   *
   * @param otherOwner the job's user, if that is not the caller
   * @param timedOut says what had not happened by the time-out, which is a doubt at the gate
   */
  public record StatusAnswer(
      JobStatus status, Optional<String> otherOwner, Optional<String> timedOut) {}

  /**
   * Waits, and answers.
   *
   * @throws QueryException also if the name means no job, or several
   */
  public StatusAnswer ask(RecordSource source, CallerHost host)
      throws IOException, InterruptedException {
    try (JobView job = new JobView(source, lookup)) {
      Duration limit = waiting ? timeout : Collections.min(List.of(timeout, CONFIRM_TIMEOUT));
      Instant deadline = MonotonicClock.after(limit);
      int ownRuns = lookup.isAskedByARun() ? 1 : 0;
      ArrayCompletion arrays = new ArrayCompletion(job, host, !expectations.isEmpty());
      if (!waiting && job.activeRuns() <= ownRuns && arrays.hasEndedEarly()) {
        job.endArrays(deadline);
      }
      JobWaiter waiter = new JobWaiter(job, host, arrays, ownRuns, deadline);
      Optional<String> pending = waiting ? waiter.await() : waiter.confirm();
      Set<String> unwatched = job.asksForOwnJob() ? host.unwatchedReasons(lookup.name()) : Set.of();
      if (job.choose().isEmpty() && pending.isEmpty() && unwatched.isEmpty()) {
        throw new QueryException(
            "no job named '"
                + lookup.name()
                + "' is known; chunkwatch run prints each job's name"
                + source.history().hintOnUnknown());
      }
      List<FileState> targets = JobOutput.of(job, file -> file);
      List<FileCount> counts = new ArrayList<>();
      for (Expectation files : expectations) {
        counts.add(host.count(files));
      }
      boolean running = job.activeRuns() > ownRuns;
      boolean requeued = !running && arrays.mayBeRequeued();
      JobStatus status = new JobStatus(job, targets, counts, running, requeued, allowed);
      for (String why : unwatched) {
        status
            .gate()
            .doubt(
                "A run of the job's latest attempt was not watched, so its output is unknown: %s."
                    .formatted(why));
      }
      if (pending.isPresent()) {
        status.gate().doubt();
      }
      return new StatusAnswer(
          status,
          job.otherOwner(),
          pending.map(
              what -> "still waiting after %s for %s".formatted(Units.duration(limit), what)));
    }
  }
}
