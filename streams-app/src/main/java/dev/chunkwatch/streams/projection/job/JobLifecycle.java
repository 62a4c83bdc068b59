package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunFailed;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EventFilters;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.job.TrackedJob.Member;
import dev.chunkwatch.streams.projection.job.TrackedJob.Run;
import dev.chunkwatch.streams.projection.node.NodeWatches;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link TrackedJob}: its runs, and the targets that they work on. */
public final class JobLifecycle implements Projection {
  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);

    job.onEvent(WriterStart.class, JobLifecycle::begin);
    job.onEvent(Drop.class, JobLifecycle::begin);
    job.onEvent(RunStart.class, JobLifecycle::startRun);
    job.onEvent(RunEnd.class, JobLifecycle::endRun);
    job.onEvent(Touch.class, JobLifecycle::touch);
    job.on(Checked.class, JobLifecycle::checked);
    job.on(Displaced.class, JobLifecycle::followRename);
    job.on(NodeChange.class, JobLifecycle::nodeChange);
  }

  /** Drops a repeated RunStart. A run whose spool was deleted cannot know what was received. */
  @Override
  public void filter(EventFilters filters) {
    filters.divert(
        Key.Kind.JOB,
        (context, event) ->
            event.body() instanceof RunStart
                && context.rows().get(TrackedJob.RUNS, event.writer().getRun()) != null);
  }

  private static void begin(ProjectionContext context, WriterEvent<?> event) {
    if (TrackedJob.of(context).firstOffset < 0) {
      TrackedJob job = introduce(context, event.writer());
      job.firstOffset = context.offset();
      job.startedAt = event.time().toEpochMilli();
    }
  }

  private static TrackedJob introduce(ProjectionContext context, Writer writer) {
    TrackedJob job = change(context);
    job.user = writer.getUser();
    job.schedulerJob = writer.getSchedulerJob();
    job.noteSubmission(writer);
    return job;
  }

  private static TrackedJob change(ProjectionContext context) {
    TrackedJob job = TrackedJob.edit(context);
    job.changedAt = context.timestamp().toEpochMilli();
    return job;
  }

  private static void startRun(ProjectionContext context, WriterEvent<RunStart> event) {
    context.signal(new Signal.RunStarting(event.writer()));
    if (TrackedJob.of(context).lostRuns > 0) {
      // A new attempt takes the place of the one that was lost.
      context.rows().all(TrackedJob.RUNS).values().stream()
          .filter(run -> run.lost() && supersedes(event.writer(), run.writer()))
          .forEach(
              run -> {
                remove(context, run);
                TaskAttempts.change(context, run.writer(), task -> task.lost--);
              });
    }
    context.rows().put(TrackedJob.RUNS, event.writer().getRun(), new Run(event.writer(), false));
    introduce(context, event.writer()).activeRuns++;
    NodeWatches.add(context, event.writer());
    AttemptNumbers.tell(context, Key.node(event.writer().getNode()), event.writer());
  }

  /** Whether a run replaces a lost one. The next step of the same attempt does not. */
  private static boolean supersedes(Writer next, Writer lost) {
    return Objects.equals(next.getTask(), lost.getTask())
        && (lost.getSubmission().isEmpty()
            || !lost.getSubmission().equals(next.getSubmission())
            || next.getAttempt() > lost.getAttempt());
  }

  private static void endRun(ProjectionContext context, WriterEvent<RunEnd> event) {
    Writer writer = event.writer();
    Run run = context.rows().get(TrackedJob.RUNS, writer.getRun());
    if (run == null) {
      return;
    }
    remove(context, run);
    TrackedJob job = TrackedJob.edit(context);
    job.endedRuns++;
    job.lastStatus = event.body().getStatus();
    boolean failed = !Integer.valueOf(0).equals(job.lastStatus);
    TaskAttempts.change(context, writer, task -> task.end(run.lost(), failed));
    if (failed) {
      job.failedRuns++;
      RecentRuns.tellTargets(context, writer.getRun(), new RunFailed(writer.getRun()));
    }
    countRuns(context, writer, run.lost() ? 0 : -1);
  }

  static void remove(ProjectionContext context, Run run) {
    context.rows().remove(TrackedJob.RUNS, run.writer().getRun());
    TrackedJob.edit(context).lostRuns -= run.lost() ? 1 : 0;
    NodeWatches.remove(context, run.writer());
  }

  private static void nodeChange(ProjectionContext context, NodeChange change) {
    for (Run run : context.rows().all(TrackedJob.RUNS).values()) {
      if (run.writer().getNode().equals(change.getNode()) && run.lost() != change.getLost()) {
        context
            .rows()
            .put(TrackedJob.RUNS, run.writer().getRun(), new Run(run.writer(), change.getLost()));
        TrackedJob.edit(context).lostRuns += change.getLost() ? 1 : -1;
        TaskAttempts.change(context, run.writer(), task -> task.lose(change.getLost() ? 1 : -1));
        countRuns(context, run.writer(), change.getLost() ? -1 : 1);
      }
    }
  }

  private static void countRuns(ProjectionContext context, Writer run, int change) {
    TrackedJob job = change(context);
    job.activeRuns += change;
    if (job.activeRuns == 0) {
      context.signal(new Signal.Idle(run));
    }
  }

  private static void touch(ProjectionContext context, WriterEvent<Touch> event) {
    String target = Key.parse(event.body().getTarget()).toString();
    Member old = context.rows().get(TrackedJob.MEMBERS, target);
    Member member = Member.after(old, event.writer(), event.body().getWriting());
    if (member.equals(old)) {
      return;
    }
    context.rows().put(TrackedJob.MEMBERS, target, member);
    if (old == null || !old.run().equals(member.run())) {
      AttemptNumbers.tell(context, Key.parse(target), event.writer());
    }
    announceMember(context, target, old, member);
  }

  /** Whoever renamed one of the job's targets, it is still the job's. */
  private static void followRename(ProjectionContext context, Displaced displaced) {
    String target = displaced.getTo();
    if (target == null) {
      return;
    }
    Member moved = context.rows().get(TrackedJob.MEMBERS, displaced.getTarget());
    Member old = context.rows().get(TrackedJob.MEMBERS, target);
    if (moved != null && (old == null || !old.written())) {
      context.rows().put(TrackedJob.MEMBERS, target, moved);
      announceMember(context, target, old, moved);
    }
    if (moved != null) {
      RecentRuns.add(context, moved.run(), target, moved.written());
    }
  }

  private static void announceMember(
      ProjectionContext context, String target, @Nullable Member old, Member member) {
    boolean first = old == null || old.written() != member.written();
    if (first || (old != null && !Objects.equals(old.task(), member.task()))) {
      change(context);
      context.signal(
          new Signal.MemberChanged(
              new JobTarget(target, member.written(), context.timestamp(), member.task())));
    }
    if (first && member.written()) {
      context.signal(new Signal.Wrote(Key.parse(target)));
    }
  }

  private static void checked(ProjectionContext context, Checked checked) {
    Member old = context.rows().get(TrackedJob.MEMBERS, checked.getTarget());
    if (old != null && checked.getOutcome() == null) {
      context
          .rows()
          .put(
              TrackedJob.MEMBERS,
              checked.getTarget(),
              new Member(old.run(), old.written(), null, old.task()));
    }
  }
}
