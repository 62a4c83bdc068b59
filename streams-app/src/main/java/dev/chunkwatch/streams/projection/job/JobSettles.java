package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import java.util.Objects;
import java.util.Set;

/**
 * Answers a {@link Settle} under a job's key. It sends the Settle on to each of the job's targets,
 * which answer once their verdict and alerts are committed. When all have, the job's state is
 * published with the Settle's id, for which the asking command waits.
 */
public final class JobSettles implements Projection {
  /** By a Settle's id: how many targets have yet to answer. */
  private static final Table<Integer> UNANSWERED = new Table<>("unanswered", Integer.class);

  /** By a Settle's id, once all have. */
  private static final Table<Boolean> ANSWERED = new Table<>("answered", Boolean.class);

  /** By its id, until it is answered. */
  private static final Table<Settle> OPEN = new Table<>("question", Settle.class);

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.on(Settle.class, JobSettles::settle);
    job.on(Signal.Idle.class, (context, idle) -> settleIfOver(context, idle.run()));
    job.on(Displaced.class, JobSettles::followRename);
    job.on(Settled.class, (context, settled) -> countAnswers(context, settled.getId(), -1));
    job.on(EngineSignal.BeforeCommit.class, (context, end) -> answer(context));
  }

  /** Whether a Settle waits for its answer. */
  public static boolean isAtWork(RuleContext context) {
    return !context.rows().all(OPEN).isEmpty();
  }

  /** Between an array's tasks, its targets are checked when they are quiet instead. */
  private static void settleIfOver(ProjectionContext context, Writer run) {
    if (TrackedJob.of(context).mayEndWith(run)) {
      settle(
          context, new Settle("end@" + context.offset(), context.key().name(), null, false, false));
    }
  }

  /** Sends each open Settle to the new key of a renamed target too. */
  private static void followRename(ProjectionContext context, Displaced displaced) {
    String target = displaced.getTo();
    if (target == null) {
      return;
    }
    for (Settle settle : context.rows().all(OPEN).values()) {
      String run = settle.getRun();
      if (context.rows().get(UNANSWERED, settle.getId()) != null
          && (run == null || RecentRuns.hasWorkedOn(context, run, target))) {
        context.tell(Key.parse(target), settle);
        countAnswers(context, settle.getId(), 1);
      }
    }
  }

  private static void settle(ProjectionContext context, Settle settle) {
    Set<String> asked =
        settle.getRun() == null
            ? context.rows().all(TrackedJob.MEMBERS).keySet()
            : RecentRuns.targetsOf(context, settle.getRun()).keySet();
    asked.forEach(target -> context.tell(Key.parse(target), settle));
    context.rows().put(OPEN, settle.getId(), settle);
    countAnswers(context, settle.getId(), asked.size());
  }

  private static void countAnswers(ProjectionContext context, String id, int change) {
    int left = Objects.requireNonNullElse(context.rows().get(UNANSWERED, id), 0) + change;
    if (left > 0) {
      context.rows().put(UNANSWERED, id, left);
    } else {
      context.rows().remove(UNANSWERED, id);
      context.rows().put(ANSWERED, id, true);
    }
  }

  private static void answer(ProjectionContext context) {
    if (ExpectedFiles.isCounting(context)) {
      return;
    }
    for (String id : context.rows().all(ANSWERED).keySet()) {
      Settle settle = context.rows().get(OPEN, id);
      context.rows().remove(OPEN, id);
      context.rows().remove(ANSWERED, id);
      context.signal(new Signal.JobSettled(id, settle == null ? null : settle.getRun()));
    }
  }
}
