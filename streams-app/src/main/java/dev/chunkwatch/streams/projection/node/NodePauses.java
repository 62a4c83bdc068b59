package dev.chunkwatch.streams.projection.node;

import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TargetLifecycle;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * Keeps, for a target or a job, which of its nodes are silent and not taken for lost. Their writers
 * still count as at work, and no time-out runs against them.
 */
public final class NodePauses implements Rule {
  /** By node: its latest. */
  private static final Table<Pause> PAUSES = new Table<>("pause", Pause.class);

  /** How many are going on, to spare other keys the search. */
  private static final Table<Integer> ONGOING = new Table<>("pauses-ongoing", Integer.class);

  record Pause(boolean ongoing, boolean doubted, long changedAt) {}

  @Override
  public void register(Reactions reactions) {
    for (Key.Kind kind : List.of(Key.Kind.TARGET, Key.Kind.JOB)) {
      reactions.of(kind).on(NodePause.class, NodePauses::note);
    }
    reactions
        .of(Key.Kind.TARGET)
        .on(Signal.Joined.class, (step, joined) -> dropReplaced(step, joined.session().writer));
  }

  /**
   * Whether a writer's node has been heard without a pause for the last {@code period}. A rule that
   * is refused during a pause must look again at the next {@link NodePause}.
   */
  public static boolean isSteady(RuleContext step, Writer writer, Duration period, String timer) {
    Pause pause = step.rows().get(PAUSES, writer.getNode());
    return pause == null || (!pause.ongoing() && step.hasPassed(period, pause.changedAt(), timer));
  }

  /**
   * Whether a writer takes the place of an earlier one that nobody has seen end. A scheduler never
   * runs one job twice at once, and a user who submits anew has given up on a doubted node.
   */
  public static boolean replaces(RuleContext step, Writer next, Writer earlier) {
    if (!JobId.of(next).equals(JobId.of(earlier))
        || !Objects.equals(next.getTask(), earlier.getTask())) {
      return false;
    }
    boolean counted = next.getAttempt() > earlier.getAttempt();
    boolean resubmitted = !next.getSubmission().equals(earlier.getSubmission());
    boolean sameJob =
        next.getSchedulerJob() != null && next.getSchedulerJob().equals(earlier.getSchedulerJob());
    // Ranks that are runs of their own start side by side, and so need the scheduler's count.
    return (sameJob && (counted || (resubmitted && next.getRank() == null)))
        || ((counted || resubmitted) && isDoubted(step, earlier));
  }

  private static boolean isDoubted(RuleContext step, Writer writer) {
    Pause pause = step.rows().get(PAUSES, writer.getNode());
    return pause != null && pause.doubted();
  }

  private static void note(RuleContext step, NodePause news) {
    Pause old = step.rows().get(PAUSES, news.getNode());
    int change = (news.getPaused() ? 1 : 0) - (old != null && old.ongoing() ? 1 : 0);
    step.rows().put(ONGOING, ongoing(step) + change);
    step.rows()
        .put(PAUSES, news.getNode(), new Pause(news.getPaused(), news.getDoubted(), step.now()));
  }

  private static int ongoing(RuleContext step) {
    return Objects.requireNonNullElse(step.rows().get(ONGOING), 0);
  }

  /** Otherwise the target would wait for them for good, and never get a verdict. */
  private static void dropReplaced(RuleContext step, Writer next) {
    if (ongoing(step) == 0) {
      return;
    }
    TrackedTarget target = TrackedTarget.of(step);
    WriteSession own = Objects.requireNonNull(WriteSession.of(step, next));
    boolean madeAnew = target.generation.equals(own.id);
    for (WriteSession session : WriteSession.all(step)) {
      Writer earlier = session.writer;
      boolean stranger = !JobId.of(next).equals(JobId.of(earlier));
      if (!session.lost
          && (replaces(step, next, earlier)
              || (stranger && madeAnew && isDoubted(step, earlier)))) {
        TargetLifecycle.drop(step, session);
        if (!madeAnew) {
          // Its last writes were never heard of, so the digests are incomplete.
          step.signal(new Signal.WritesUncertain());
        }
      }
    }
  }
}
