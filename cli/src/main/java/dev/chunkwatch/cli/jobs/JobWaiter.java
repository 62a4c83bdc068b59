package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.kafka.TopicView;
import dev.chunkwatch.journal.Spool;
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
  private static final Duration NEWNESS = Duration.ofSeconds(5);

  private static final String ANSWER = "the monitor's answer, so the verdicts shown may not hold";

  /** Between questions to the scheduler. The pause doubles up to the longest. */
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);

  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

  /** Between looks for a run that only seems to be going. */
  private static final Duration FIRST_LOOK = Duration.ofSeconds(5);

  private static final Duration MAX_BETWEEN_LOOKS = Duration.ofMinutes(5);

  private final JobView job;
  private final ArrayCompletion arrayEnd;
  private final int ownRuns;
  private final Instant deadline;

  /** {@code ownRuns} is 1 for a caller inside the job, whose own run cannot end before it does. */
  JobWaiter(JobView job, ArrayCompletion arrayEnd, int ownRuns, Instant deadline) {
    this.job = job;
    this.arrayEnd = arrayEnd;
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
        return Optional.of(ANSWER);
      }
      try (TopicView<FileState> files = job.openFiles()) {
        BooleanSupplier quiet =
            () -> files.latest().values().stream().allMatch(file -> file.getWriters() == 0);
        if (quiet.getAsBoolean() && hasEnded()) {
          return Optional.empty();
        } else if (!files.await(quiet, deadline)) {
          return Optional.of("writers that are still at work");
        }
      }
    }
  }

  /** Likewise, but it waits for no run and no writer: only until the verdicts are known to hold. */
  Optional<String> confirm() throws IOException, InterruptedException {
    Optional<String> unshipped = awaitOwnNode();
    if (unshipped.isPresent() || !hasEnded()) {
      return unshipped;
    }
    return job.settle(deadline) ? Optional.empty() : Optional.of(ANSWER);
  }

  /** A rerun that the log has not heard of yet must not pass on the run before it. */
  private Optional<String> awaitOwnNode() throws IOException, InterruptedException {
    Spool spool = Environment.spool();
    if (!SpoolShipping.await(spool, deadline)
        || !job.await(
            () ->
                !job.isMeantAsCallers()
                    || job.openRuns() >= SpoolShipping.openRuns(spool, job.id().name()),
            deadline)) {
      return Optional.of("journals in " + spool.whole().folder() + " that are not shipped");
    }
    if (job.state().isEmpty() && SpoolShipping.isUnderWay(spool)) {
      job.await(() -> job.state().isPresent(), within(NEWNESS));
    }
    return Optional.empty();
  }

  private boolean awaitEnd() throws InterruptedException {
    Duration pause = FIRST_PAUSE;
    while (awaitIdle() && (!hasEnded() || arrayEnd.mayBeRequeued())) {
      if (arrayEnd.hasComeEarly()) {
        job.endArrays(within(LONGEST_PAUSE));
      } else {
        int toCome = job.tasksToCome();
        job.await(() -> !isIdle() || job.tasksToCome() != toCome, within(pause));
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
      }
      if (MonotonicClock.hasPassed(deadline)) {
        break;
      }
    }
    return hasEnded();
  }

  private boolean awaitIdle() throws InterruptedException {
    Duration pause = FIRST_LOOK;
    while (!job.await(this::isIdle, within(pause))) {
      if (MonotonicClock.hasPassed(deadline)) {
        return false;
      }
      job.reportEndedSuspensions();
      pause = Collections.min(List.of(pause.multipliedBy(2), MAX_BETWEEN_LOOKS));
    }
    return true;
  }

  private boolean isIdle() {
    return job.activeRuns() <= ownRuns || arrayEnd.isAskedByATask();
  }

  private boolean hasEnded() {
    return isIdle() && (job.tasksToCome() == 0 || arrayEnd.isAskedByATask());
  }

  private Instant within(Duration wait) {
    return Collections.min(List.of(deadline, MonotonicClock.after(wait)));
  }
}
