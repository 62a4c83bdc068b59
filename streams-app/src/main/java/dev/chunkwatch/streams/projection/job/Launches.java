package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.RankSeen;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Counts the ranks of each MPI launch over all hosts, and signals when a launch is over although
 * some were never heard from.
 *
 * <p>A launch is over when the run around it is. Where each rank is a run of its own, one may end
 * before the next begins, so there it takes a job that has been idle for a while, or a user who
 * asks for the final word.
 */
public final class Launches implements Projection {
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
    /** Whose alert it is: the enclosing run, or else rank 0's, or until then any rank's. */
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
  public void register(Reactions<ProjectionContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.onEvent(RankSeen.class, Launches::count);
    job.onEvent(RunEnd.class, Launches::endRun);
    job.on(Settle.class, Launches::settle);
    job.on(Signal.Idle.class, (context, idle) -> noteActivity(context));
    job.onTimer(TIMER, Launches::giveUp);
    job.on(Signal.NewAttempt.class, (context, attempt) -> forget(context, attempt.run()));
  }

  private static void count(ProjectionContext context, WriterEvent<RankSeen> event) {
    RankSeen rank = event.body();
    String name = rank.getLaunch();
    Launch launch = context.rows().edit(LAUNCHES, name, Launch::new);
    if (launch.run == null) {
      context.rows().put(BY_TASK, TaskAttempts.indexOf(event.writer()) + "\n" + name, name);
    }
    if (launch.run == null
        || (rank.getRank() == 0 && launch.enclosingRun == null && !launch.overdue)) {
      launch.run = TrackedJob.runOf(context, event.writer());
    }
    // Where a launcher and its ranks disagree, the ranks know better.
    launch.ranks = launch.seen == 0 ? rank.getRanks() : launch.ranks;
    int before = launch.watched();
    if (rank.getRank() < 0) {
      launch.enclosingRun = event.writer().getRun();
    } else if (rank.getRank() < launch.ranks) {
      Block block =
          context.rows().edit(BLOCKS, name + "\n" + rank.getRank() / Long.SIZE, Block::new);
      long bit = 1L << (rank.getRank() % Long.SIZE);
      launch.seen += Long.bitCount(bit & ~block.seen);
      block.seen |= bit;
      if (!rank.getWatched()) {
        launch.escaped += Long.bitCount(bit & ~block.escaped);
        block.escaped |= bit;
      }
    }
    if (launch.overdue) {
      signalOverdue(context, name, launch);
    } else if (launch.seen < launch.ranks) {
      context.rows().put(AWAITED, name, true);
      context.rows().put(LAST_ACTIVITY, context.now());
      context.wakeIn(TIMER, LATE_RANK_TIMEOUT);
    } else {
      context.rows().remove(AWAITED, name);
    }
    // A task farm has thousands of launches of one rank, which are not published if all is well.
    if ((launch.ranks > 1 && launch.watched() != before) || launch.escaped > 0) {
      signalChange(context, name, launch);
    }
  }

  private static void endRun(ProjectionContext context, WriterEvent<RunEnd> event) {
    close(context, launch -> event.writer().getRun().equals(launch.enclosingRun));
  }

  private static void settle(ProjectionContext context, Settle settle) {
    if (settle.getWhole() && settle.getRun() == null && TrackedJob.of(context).activeRuns == 0) {
      close(context, launch -> true);
    }
  }

  private static void noteActivity(ProjectionContext context) {
    if (context.rows().get(LAST_ACTIVITY) != null) {
      context.rows().put(LAST_ACTIVITY, context.now());
      context.wakeIn(TIMER, LATE_RANK_TIMEOUT);
    }
  }

  private static void giveUp(ProjectionContext context) {
    long stirred = Objects.requireNonNullElse(context.rows().get(LAST_ACTIVITY), 0L);
    if (TrackedJob.of(context).activeRuns == 0
        && context.hasPassed(LATE_RANK_TIMEOUT, stirred, TIMER)) {
      close(context, launch -> true);
      context.rows().remove(LAST_ACTIVITY);
    }
  }

  private static void close(ProjectionContext context, Predicate<Launch> over) {
    if (context.rows().get(LAST_ACTIVITY) == null) {
      return;
    }
    for (String name : context.rows().all(AWAITED).keySet()) {
      Launch launch = Objects.requireNonNull(context.rows().get(LAUNCHES, name));
      if (over.test(launch)) {
        launch.overdue = true;
        context.rows().put(LAUNCHES, name, launch);
        context.rows().remove(AWAITED, name);
        signalOverdue(context, name, launch);
      }
    }
  }

  /** Forgets an earlier attempt's launches. Their alerts may go on firing. */
  private static void forget(ProjectionContext context, Writer run) {
    context
        .rows()
        .all(BY_TASK, TaskAttempts.indexOf(run) + "\n")
        .forEach(
            (id, name) -> {
              if (context.rows().get(AWAITED, name) == null) {
                context.rows().remove(BY_TASK, id);
                context.rows().remove(LAUNCHES, name);
                context
                    .rows()
                    .all(BLOCKS, name + "\n")
                    .keySet()
                    .forEach(block -> context.rows().remove(BLOCKS, block));
                context.signal(new Signal.LaunchChanged(name, null));
              }
            });
  }

  public static Set<String> names(RuleContext context) {
    return context.rows().all(LAUNCHES).keySet();
  }

  private static void signalOverdue(ProjectionContext context, String name, Launch launch) {
    signalChange(context, name, launch);
    context.signal(
        new Signal.LaunchOverdue(name, launch.run(), launch.ranks, launch.seen, launch.escaped));
  }

  private static void signalChange(ProjectionContext context, String name, Launch launch) {
    context.signal(
        new Signal.LaunchChanged(
            name, new JobLaunch(launch.run().getRun(), launch.ranks, launch.watched())));
  }
}
