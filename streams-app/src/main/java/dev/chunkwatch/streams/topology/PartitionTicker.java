package dev.chunkwatch.streams.topology;

import static org.apache.kafka.streams.processor.PunctuationType.WALL_CLOCK_TIME;

import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.TickSchedule;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.jspecify.annotations.Nullable;

/**
 * Wakes one partition for its ticks and its early commits. Kafka Streams commits after any
 * punctuation, so none may run during a rest. Both kinds are scheduled from one origin, so that all
 * partitions share a transaction.
 */
final class PartitionTicker {
  private static final long INTERVAL = Engine.TICK_INTERVAL.toMillis();

  private final ProcessingContext context;
  private final TickSchedule schedule;
  private final CommitPace commits;
  private final RestingPartitions resting;
  private final Consumer<Tick> append;
  private @Nullable Cancellable ticking;
  private @Nullable Cancellable committing;
  private long nextTickAt;

  PartitionTicker(
      ProcessingContext context,
      TickSchedule schedule,
      CommitPace commits,
      RestingPartitions resting,
      Consumer<Tick> append) {
    this.context = context;
    this.schedule = schedule;
    this.commits = commits;
    this.resting = resting;
    this.append = append;
  }

  /** The first tick brings the settings, and so does not wait for a whole second. */
  void start() {
    ticking = context.schedule(Duration.ofMillis(1), WALL_CLOCK_TIME, this::tick);
  }

  /** Schedules what is needed now. Call it after each record. */
  void plan(long now) {
    long soonest = secondAfter(now);
    long due = Math.max(soonest, secondAfter(schedule.dueAt() - 1));
    if (due < nextTickAt || (due > soonest && due != nextTickAt)) {
      cancel(ticking);
      nextTickAt = due;
      ticking =
          context.schedule(
              Instant.ofEpochMilli(due), Engine.TICK_INTERVAL, WALL_CLOCK_TIME, this::tick);
    }
    boolean rests = due > soonest && !commits.hasUrgentOutput();
    if (rests) {
      cancel(committing);
      committing = null;
    } else if (committing == null) {
      commits.noteEndOfRest(now);
      committing =
          context.schedule(
              Instant.EPOCH, CommitPace.CHECK_INTERVAL, WALL_CLOCK_TIME, this::commitIfDue);
    }
    resting.set(context.taskId().partition(), rests ? due : 0);
  }

  private void tick(long now) {
    nextTickAt = Long.MAX_VALUE;
    append.accept(schedule.next(now));
    commits.noteUrgentOutput();
    plan(now);
  }

  private void commitIfDue(long now) {
    if (commits.isDue(now)) {
      context.commit();
      plan(now);
    }
  }

  private static long secondAfter(long time) {
    return (Math.floorDiv(time, INTERVAL) + 1) * INTERVAL;
  }

  private static void cancel(@Nullable Cancellable punctuation) {
    if (punctuation != null) {
      punctuation.cancel();
    }
  }
}
