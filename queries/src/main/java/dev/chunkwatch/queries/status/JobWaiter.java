package dev.chunkwatch.queries.status;

import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Waits until a job has ended and all it did has led to its verdicts and alerts. */
final class JobWaiter {
  /** A job may be so new that its agent is still starting. */
  private static final Duration NEW_JOB_TIMEOUT = Duration.ofSeconds(5);

  private static final String MONITORS_ANSWER =
      "the monitor's answer, so the verdicts shown may not hold";

  /** Between questions to the scheduler. The pause doubles up to the maximum. */
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);

  private static final Duration MAX_PAUSE = Duration.ofSeconds(30);

  /** Between checks whether a run on a silent node is only suspended. */
  private static final Duration FIRST_SUSPENSION_PAUSE = Duration.ofSeconds(5);

  private static final Duration MAX_SUSPENSION_PAUSE = Duration.ofMinutes(5);

  private final JobView job;
  private final CallerHost host;
  private final ArrayCompletion arrays;
  private final int ownRuns;
  private final Instant deadline;

  /** {@code ownRuns} is 1 for a caller inside the job, whose own run cannot end before it does. */
  JobWaiter(JobView job, CallerHost host, ArrayCompletion arrays, int ownRuns, Instant deadline) {
    this.job = job;
    this.host = host;
    this.arrays = arrays;
    this.ownRuns = ownRuns;
    this.deadline = deadline;
  }

  /** Returns what is still pending at the deadline, or nothing. */
  Optional<String> await() throws IOException, InterruptedException {
    Optional<String> unshipped = awaitOwnNode();
    if (unshipped.isPresent()) {
      return unshipped;
    }
    while (true) {
      if (!awaitEnd()) {
        return Optional.of(
            isIdle()
                ? Units.count(job.tasksToCome(), "task") + " still to come"
                : Units.count(job.activeRuns() - ownRuns, "run") + " still going");
      }
      if (!job.settle(deadline)) {
        return Optional.of(MONITORS_ANSWER);
      }
      try (var files = job.followFileStates(file -> file)) {
        BooleanSupplier quiet =
            () -> files.byKey().values().stream().allMatch(file -> file.getWriters() == 0);
        if (quiet.getAsBoolean() && hasEnded()) {
          return Optional.empty();
        } else if (!files.await(quiet, deadline)) {
          return Optional.of("writers that are still at work");
        }
      }
    }
  }

  /**
   * As {@link #await}, but it waits for no run and no writer: only until the verdicts are known to
   * hold.
   */
  Optional<String> confirm() throws IOException, InterruptedException {
    Optional<String> unshipped = awaitOwnNode();
    if (unshipped.isPresent() || !hasEnded()) {
      return unshipped;
    }
    return job.settle(deadline) ? Optional.empty() : Optional.of(MONITORS_ANSWER);
  }

  /** A rerun that the log has not heard of yet must not pass on the run before it. */
  private Optional<String> awaitOwnNode() throws IOException, InterruptedException {

    if (!host.awaitShipping(deadline)
        || !job.await(
            () -> !job.asksForOwnJob() || job.openRuns() >= host.openRuns(job.id().name()),
            deadline)) {
      return Optional.of("journals in " + host.spoolFolder() + " that are not shipped");
    }
    if (job.state().isEmpty() && host.hasJournals()) {
      job.await(() -> job.state().isPresent(), within(NEW_JOB_TIMEOUT));
    }
    return Optional.empty();
  }

  private boolean awaitEnd() throws InterruptedException {
    Duration pause = FIRST_PAUSE;
    while (awaitIdle() && (!hasEnded() || arrays.mayBeRequeued())) {
      if (arrays.hasEndedEarly()) {
        job.endArrays(within(MAX_PAUSE));
      } else {
        int toCome = job.tasksToCome();
        job.await(() -> !isIdle() || job.tasksToCome() != toCome, within(pause));
        pause = Collections.min(List.of(pause.multipliedBy(2), MAX_PAUSE));
      }
      if (MonotonicClock.hasPassed(deadline)) {
        break;
      }
    }
    return hasEnded();
  }

  private boolean awaitIdle() throws InterruptedException {
    Duration pause = FIRST_SUSPENSION_PAUSE;
    while (!job.await(this::isIdle, within(pause))) {
      if (MonotonicClock.hasPassed(deadline)) {
        return false;
      }
      job.reportEndedSuspensions(host);
      pause = Collections.min(List.of(pause.multipliedBy(2), MAX_SUSPENSION_PAUSE));
    }
    return true;
  }

  private boolean isIdle() {
    return job.activeRuns() <= ownRuns || arrays.isAskedByATask();
  }

  private boolean hasEnded() {
    return isIdle() && (job.tasksToCome() == 0 || arrays.isAskedByATask());
  }

  private Instant within(Duration wait) {
    return Collections.min(List.of(deadline, MonotonicClock.after(wait)));
  }
}
