package dev.chunkwatch.streams.projection.node;

import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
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
public final class NodePauses implements Projection {
  /** By node: its latest. */
  private static final Table<Pause> PAUSES = new Table<>("pause", Pause.class);

  /** How many are going on, to spare other keys the search. */
  private static final Table<Integer> ONGOING = new Table<>("pauses-ongoing", Integer.class);

  record Pause(boolean ongoing, boolean doubted, long changedAt) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    for (Key.Kind kind : List.of(Key.Kind.TARGET, Key.Kind.JOB)) {
      reactions.of(kind).on(NodePause.class, NodePauses::note);
    }
    reactions
        .of(Key.Kind.TARGET)
        .on(
            Signal.Joined.class,
            (context, joined) -> dropReplaced(context, joined.session().writer));
  }

  /**
   * Whether a writer's node has been heard without a pause for the last {@code period}. A rule that
   * gets false during a pause must ask again at the next {@link NodePause}.
   */
  public static boolean isSteady(
      RuleContext context, Writer writer, Duration period, String timer) {
    Pause pause = context.rows().get(PAUSES, writer.getNode());
    return pause == null
        || (!pause.ongoing() && context.hasPassed(period, pause.changedAt(), timer));
  }

  /**
   * Whether a writer takes the place of an earlier one that nobody has seen end. A scheduler never
   * runs one job twice at once, and a user who submits anew has given up on a node that may be
   * dead.
   */
  public static boolean replaces(ProjectionContext context, Writer next, Writer earlier) {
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
        || ((counted || resubmitted) && isDoubted(context, earlier));
  }

  private static boolean isDoubted(ProjectionContext context, Writer writer) {
    Pause pause = context.rows().get(PAUSES, writer.getNode());
    return pause != null && pause.doubted();
  }

  private static void note(ProjectionContext context, NodePause fact) {
    Pause old = context.rows().get(PAUSES, fact.getNode());
    int change = (fact.getPaused() ? 1 : 0) - (old != null && old.ongoing() ? 1 : 0);
    context.rows().put(ONGOING, ongoing(context) + change);
    context
        .rows()
        .put(PAUSES, fact.getNode(), new Pause(fact.getPaused(), fact.getDoubted(), context.now()));
  }

  private static int ongoing(ProjectionContext context) {
    return Objects.requireNonNullElse(context.rows().get(ONGOING), 0);
  }

  /**
   * Drops the sessions that a new writer replaces. The target would otherwise never get a verdict.
   */
  private static void dropReplaced(ProjectionContext context, Writer next) {
    if (ongoing(context) == 0) {
      return;
    }
    TrackedTarget target = TrackedTarget.of(context);
    WriteSession own = Objects.requireNonNull(WriteSession.of(context, next));
    boolean madeAnew = target.generation().equals(own.id);
    for (WriteSession session : WriteSession.all(context)) {
      Writer earlier = session.writer;
      boolean stranger = !JobId.of(next).equals(JobId.of(earlier));
      if (!session.lost()
          && (replaces(context, next, earlier)
              || (stranger && madeAnew && isDoubted(context, earlier)))) {
        TargetLifecycle.drop(context, session);
        if (!madeAnew) {
          // Its last writes were never heard of, so the digests are incomplete.
          context.signal(new Signal.WritesUncertain());
        }
      }
    }
  }
}
