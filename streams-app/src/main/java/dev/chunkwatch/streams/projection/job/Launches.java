package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.RankSeen;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.capturegap.UnwatchedWork;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Counts each launch's ranks over all hosts, and raises one of the {@link UnwatchedWork} if it is
 * over and some were never heard of.
 *
 * <p>A launch is over when the run around it is. Where each rank is a run of its own, one may end
 * before the next begins, so there it takes a job that has been idle for a while, or a user who
 * asks for the final word.
 */
public final class Launches implements Rule {
  private static final Duration LATE_RANK_TIMEOUT = Duration.ofMinutes(1);
  private static final String TIMER = "unseen-ranks";

  /** By the launch's name. */
  private static final Table<Launch> LAUNCHES = new Table<>("launch", Launch.class);

  /** By the launch's name, while ranks are missing and it is not over. */
  private static final Table<Boolean> AWAITED = new Table<>("launch-awaited", Boolean.class);

  /** By task and name: the name. */
  private static final Table<String> BY_TASK = new Table<>("launch-of-task", String.class);

  /** By the launch's name and the block's number. */
  private static final Table<Block> BLOCKS = new Table<>("launch-ranks", Block.class);

  /** When a rank was last heard of or a run last ended, while any launch is awaited. */
  private static final Table<Long> LAST_ACTIVITY = new Table<>("launch-stirred", Long.class);

  static final class Launch {
    /** The run around it, or else rank 0's, which tells the user; until then, any rank's. */
    @Nullable Writer run;

    @Nullable String enclosingRun;
    int ranks;
    int seen;
    int escaped;
    boolean overdue;

    Writer run() {
      return Objects.requireNonNull(run);
    }

    int watched() {
      return seen - escaped;
    }
  }

  /** A bit for each of 64 ranks. */
  static final class Block {
    long seen;
    long escaped;
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    job.onEvent(RankSeen.class, Launches::count);
    job.onEvent(RunEnd.class, Launches::endRun);
    job.on(Settle.class, Launches::settle);
    job.on(Signal.Idle.class, (step, idle) -> noteActivity(step));
    job.onTimer(TIMER, Launches::giveUp);
    job.on(Signal.NewAttempt.class, (step, attempt) -> forget(step, attempt.run()));
    job.on(Signal.Expiring.class, (step, expiring) -> withdraw(step));
  }

  private static void count(RuleContext step, WriterEvent<RankSeen> act) {
    RankSeen rank = act.body();
    String name = rank.getLaunch();
    Launch launch = step.rows().edit(LAUNCHES, name, Launch::new);
    if (launch.run == null) {
      step.rows().put(BY_TASK, TaskAttempts.indexOf(act.writer()) + "\n" + name, name);
    }
    if (launch.run == null
        || (rank.getRank() == 0 && launch.enclosingRun == null && !launch.overdue)) {
      launch.run = UnwatchedWork.runOf(step, act.writer());
    }
    // Where a launcher and its ranks disagree, the ranks know better.
    launch.ranks = launch.seen == 0 ? rank.getRanks() : launch.ranks;
    int before = launch.watched();
    if (rank.getRank() < 0) {
      launch.enclosingRun = act.writer().getRun();
    } else if (rank.getRank() < launch.ranks) {
      Block block = step.rows().edit(BLOCKS, name + "\n" + rank.getRank() / Long.SIZE, Block::new);
      long bit = 1L << (rank.getRank() % Long.SIZE);
      launch.seen += Long.bitCount(bit & ~block.seen);
      block.seen |= bit;
      if (!rank.getWatched()) {
        launch.escaped += Long.bitCount(bit & ~block.escaped);
        block.escaped |= bit;
      }
    }
    if (launch.overdue) {
      judge(step, name, launch);
    } else if (launch.seen < launch.ranks) {
      step.rows().put(AWAITED, name, true);
      step.rows().put(LAST_ACTIVITY, step.now());
      step.wakeIn(TIMER, LATE_RANK_TIMEOUT);
    } else {
      step.rows().remove(AWAITED, name);
    }
    // A task farm has thousands of launches of one rank, which are not worth a word if all is well.
    if ((launch.ranks > 1 && launch.watched() != before) || launch.escaped > 0) {
      publish(step, name, launch);
    }
  }

  private static void endRun(RuleContext step, WriterEvent<RunEnd> act) {
    close(step, launch -> act.writer().getRun().equals(launch.enclosingRun));
  }

  private static void settle(RuleContext step, Settle settle) {
    if (settle.getWhole() && settle.getRun() == null && TrackedJob.of(step).activeRuns == 0) {
      close(step, launch -> true);
    }
  }

  private static void noteActivity(RuleContext step) {
    if (step.rows().get(LAST_ACTIVITY) != null) {
      step.rows().put(LAST_ACTIVITY, step.now());
      step.wakeIn(TIMER, LATE_RANK_TIMEOUT);
    }
  }

  private static void giveUp(RuleContext step) {
    long stirred = Objects.requireNonNullElse(step.rows().get(LAST_ACTIVITY), 0L);
    if (TrackedJob.of(step).activeRuns == 0 && step.hasPassed(LATE_RANK_TIMEOUT, stirred, TIMER)) {
      close(step, launch -> true);
      step.rows().remove(LAST_ACTIVITY);
    }
  }

  private static void close(RuleContext step, Predicate<Launch> over) {
    if (step.rows().get(LAST_ACTIVITY) == null) {
      return;
    }
    for (String name : step.rows().all(AWAITED).keySet()) {
      Launch launch = Objects.requireNonNull(step.rows().get(LAUNCHES, name));
      if (over.test(launch)) {
        launch.overdue = true;
        step.rows().put(LAUNCHES, name, launch);
        step.rows().remove(AWAITED, name);
        judge(step, name, launch);
      }
    }
  }

  /** A rank that is known to have escaped has an alert with the cause, which is the others' too. */
  private static void judge(RuleContext step, String name, Launch launch) {
    publish(step, name, launch);
    if (launch.seen == launch.ranks || launch.escaped > 0) {
      UnwatchedWork.resolve(step, launch.run(), name);
      return;
    }
    String cause = "watched %d of %s".formatted(launch.seen, Units.count(launch.ranks, "rank"));
    AlertDraft notice =
        AlertDraft.of(Severity.WARNING)
            .about(launch.run())
            .summary("Chunkwatch %s of %s; a fault may have gone unseen.".formatted(cause, name))
            .advice(
                "Check the job's output with `chunkwatch verify`, and its launch line with"
                    + " `chunkwatch doctor -- COMMAND`.")
            .evidence("count", launch.ranks - launch.seen)
            .evidence("cause", cause)
            .evidence("launch", name)
            .evidence("watched", launch.seen)
            .evidence("ranks", launch.ranks);
    UnwatchedWork.raise(step, launch.run(), name, notice);
  }

  private static void publish(RuleContext step, String name, Launch launch) {
    JobLaunch told = new JobLaunch(launch.run().getRun(), launch.ranks, launch.watched());
    step.publish(new EngineOutput.JobChange(Topics.jobLaunchKey(step.key().name(), name), told));
  }

  /** An earlier attempt's launches are history, though their alerts may not be. */
  private static void forget(RuleContext step, Writer run) {
    step.rows()
        .all(BY_TASK, TaskAttempts.indexOf(run) + "\n")
        .forEach(
            (id, name) -> {
              if (step.rows().get(AWAITED, name) == null) {
                step.rows().remove(BY_TASK, id);
                step.rows().remove(LAUNCHES, name);
                step.rows()
                    .all(BLOCKS, name + "\n")
                    .keySet()
                    .forEach(block -> step.rows().remove(BLOCKS, block));
                step.publish(
                    new EngineOutput.JobChange(Topics.jobLaunchKey(step.key().name(), name), null));
              }
            });
  }

  private static void withdraw(RuleContext step) {
    for (String name : step.rows().all(LAUNCHES).keySet()) {
      step.publish(new EngineOutput.JobChange(Topics.jobLaunchKey(step.key().name(), name), null));
    }
  }
}
