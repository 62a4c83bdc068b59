package dev.chunkwatch.streams.simulation;

import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/** What a job can do. */
enum Scenario {
  SPLIT(HealthyJobs::split),
  SWMR(HealthyJobs::swmr),
  PARALLEL(HealthyJobs::parallel),
  TASKS_IN_TURN(HealthyJobs::tasksInTurn),
  THROTTLED_ARRAY(HealthyJobs::throttledArray),
  RENAME(HealthyJobs::rename),
  HAND_OVER(HealthyJobs::handOver),
  BUSY(HealthyJobs::busy),

  KILLED_SWMR(FileFaults::killedSwmr),
  KILLED_AND_REQUEUED(FileFaults::killedAndRequeued),
  NEVER_FLUSHED(FileFaults::neverFlushed),
  DEADLINE(FileFaults::deadline),
  CLOSE_HANG(FileFaults::closeHang),
  FULL_DISK(FileFaults::fullDisk),
  BIT_ROT(FileFaults::bitRot),
  EMPTIED(FileFaults::emptied),
  TWO_WRITERS(FileFaults::twoWriters),
  LOST_UPDATE(FileFaults::lostUpdate),
  TORN_READ(FileFaults::tornRead),
  FAILED_TASK(FileFaults::failedTask),

  NODE_DIES(JobFaults::nodeDies),
  NODE_CUT_OFF(JobFaults::nodeCutOff),
  NODE_FLAPS(JobFaults::nodeFlaps),
  STORM(JobFaults::storm),
  STORM_OF_TWO_JOBS(JobFaults::stormOfTwoJobs),
  FILLING_DISK(JobFaults::fillingDisk),
  DROPPED_EVENTS(JobFaults::droppedEvents),
  MISSING_FILES(JobFaults::missingFiles),
  SAME_SLICE(JobFaults::sameSlice),

  /** Nobody knows which alerts this should raise, only that a replay must raise the same. */
  ANYTHING(RandomJobs::goes);

  @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
  private final Consumer<Script> play;

  Scenario(Consumer<Script> play) {
    this.play = play;
  }

  /** Half are healthy. */
  static Scenario draw(Random random) {
    List<Scenario> some =
        List.copyOf(
            random.nextBoolean()
                ? EnumSet.range(SPLIT, BUSY)
                : EnumSet.range(KILLED_SWMR, SAME_SLICE));
    return some.get(random.nextInt(some.size()));
  }

  void play(Script script) {
    play.accept(script);
  }
}
