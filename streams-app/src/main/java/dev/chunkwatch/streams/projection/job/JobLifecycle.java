package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunFailed;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.job.TrackedJob.Member;
import dev.chunkwatch.streams.projection.job.TrackedJob.Run;
import dev.chunkwatch.streams.projection.node.NodeWatches;
import java.time.Instant;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link TrackedJob} and publishes it.
 *
 * <p>It also answers {@link Settle}: the question goes on to each of the job's targets, which
 * answer once their verdict and alerts are committed. Only then does the job's state show its id.
 */
public final class JobLifecycle implements Rule {
  /** By a Settle's id: how many targets have yet to answer. */
  private static final Table<Integer> UNANSWERED = new Table<>("unanswered", Integer.class);

  /** By a Settle's id, once all have. */
  private static final Table<Boolean> ANSWERED = new Table<>("answered", Boolean.class);

  /** By its id, until it is answered. */
  private static final Table<Settle> QUESTIONS = new Table<>("question", Settle.class);

  private static final Table<String> PUBLISHED = new Table<>("published", String.class);

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    // A run whose spool was deleted says again that it has started, as it cannot know what was
    // heard.
    job.divert(
        (step, act) ->
            act.body() instanceof RunStart
                && step.rows().get(TrackedJob.RUNS, act.writer().getRun()) != null);
    job.onEvent(WriterStart.class, JobLifecycle::begin);
    job.onEvent(Drop.class, JobLifecycle::begin);
    job.onEvent(RunStart.class, JobLifecycle::startRun);
    job.onEvent(RunEnd.class, JobLifecycle::endRun);
    job.onEvent(Touch.class, JobLifecycle::touch);
    job.on(Checked.class, JobLifecycle::checked);
    job.on(Displaced.class, JobLifecycle::followRename);
    job.on(NodeChange.class, JobLifecycle::nodeChange);
    job.on(Settle.class, JobLifecycle::settle);
    job.on(Settled.class, (step, settled) -> countAnswers(step, settled.getId(), -1));
    job.on(RuleContext.Last.class, (step, last) -> publish(step));
    job.on(Signal.Expiring.class, (step, expiring) -> withdraw(step));
  }

  private static void begin(RuleContext step, WriterEvent<?> act) {
    if (TrackedJob.of(step).firstOffset < 0) {
      TrackedJob job = introduce(step, act.writer());
      job.firstOffset = step.offset();
      job.startedAt = act.time().toEpochMilli();
    }
  }

  private static TrackedJob introduce(RuleContext step, Writer writer) {
    TrackedJob job = change(step);
    job.user = writer.getUser();
    job.schedulerJob = writer.getSchedulerJob();
    return job;
  }

  private static TrackedJob change(RuleContext step) {
    TrackedJob job = TrackedJob.edit(step);
    job.changedAt = step.timestamp().toEpochMilli();
    return job;
  }

  private static void startRun(RuleContext step, WriterEvent<RunStart> act) {
    if (TrackedJob.of(step).lostRuns > 0) {
      // A new attempt takes the place of the one that was lost.
      step.rows().all(TrackedJob.RUNS).values().stream()
          .filter(run -> run.lost() && supersedes(act.writer(), run.writer()))
          .forEach(
              run -> {
                remove(step, run);
                TaskAttempts.change(step, run.writer(), task -> task.lost--);
              });
    }
    step.rows().put(TrackedJob.RUNS, act.writer().getRun(), new Run(act.writer(), false));
    introduce(step, act.writer()).activeRuns++;
    NodeWatches.add(step, act.writer());
    AttemptNumbers.tell(step, Key.node(act.writer().getNode()), act.writer());
  }

  /** The next step of the same attempt does not. */
  private static boolean supersedes(Writer next, Writer lost) {
    return Objects.equals(next.getTask(), lost.getTask())
        && (lost.getSubmission().isEmpty()
            || !lost.getSubmission().equals(next.getSubmission())
            || next.getAttempt() > lost.getAttempt());
  }

  private static void endRun(RuleContext step, WriterEvent<RunEnd> act) {
    Writer writer = act.writer();
    Run run = step.rows().get(TrackedJob.RUNS, writer.getRun());
    if (run == null) {
      return;
    }
    remove(step, run);
    TrackedJob job = TrackedJob.edit(step);
    job.endedRuns++;
    job.lastStatus = act.body().getStatus();
    boolean failed = !Integer.valueOf(0).equals(job.lastStatus);
    TaskAttempts.change(step, writer, task -> task.end(run.lost(), failed));
    if (failed) {
      job.failedRuns++;
      TrackedJob.tellTargets(step, writer.getRun(), new RunFailed(writer.getRun()));
    }
    countRuns(step, writer, run.lost() ? 0 : -1);
  }

  static void remove(RuleContext step, Run run) {
    step.rows().remove(TrackedJob.RUNS, run.writer().getRun());
    TrackedJob.edit(step).lostRuns -= run.lost() ? 1 : 0;
    NodeWatches.remove(step, run.writer());
  }

  private static void nodeChange(RuleContext step, NodeChange change) {
    for (Run run : step.rows().all(TrackedJob.RUNS).values()) {
      if (run.writer().getNode().equals(change.getNode()) && run.lost() != change.getLost()) {
        step.rows()
            .put(TrackedJob.RUNS, run.writer().getRun(), new Run(run.writer(), change.getLost()));
        TrackedJob.edit(step).lostRuns += change.getLost() ? 1 : -1;
        TaskAttempts.change(step, run.writer(), task -> task.lose(change.getLost() ? 1 : -1));
        countRuns(step, run.writer(), change.getLost() ? -1 : 1);
      }
    }
  }

  private static void countRuns(RuleContext step, Writer run, int change) {
    TrackedJob job = change(step);
    job.activeRuns += change;
    if (job.activeRuns == 0) {
      step.signal(new Signal.Idle(run));
      // Between an array's tasks, its targets are checked when they are quiet instead.
      if (job.mayEndWith(run)) {
        settle(step, new Settle("end@" + step.offset(), step.key().name(), null, false, false));
      }
    }
  }

  private static void touch(RuleContext step, WriterEvent<Touch> act) {
    String target = Key.parse(act.body().getTarget()).toString();
    Member old = step.rows().get(TrackedJob.MEMBERS, target);
    Member member = Member.after(old, act.writer(), act.body().getWriting());
    if (member.equals(old)) {
      return;
    }
    step.rows().put(TrackedJob.MEMBERS, target, member);
    if (old == null || !old.run().equals(member.run())) {
      AttemptNumbers.tell(step, Key.parse(target), act.writer());
    }
    publishMember(step, target, old, member);
  }

  /** Whoever renamed one of the job's targets, it is still the job's, and a question reaches it. */
  private static void followRename(RuleContext step, Displaced displaced) {
    String target = displaced.getTo();
    if (target == null) {
      return;
    }
    Member moved = step.rows().get(TrackedJob.MEMBERS, displaced.getTarget());
    Member old = step.rows().get(TrackedJob.MEMBERS, target);
    if (moved != null && (old == null || !old.written())) {
      step.rows().put(TrackedJob.MEMBERS, target, moved);
      publishMember(step, target, old, moved);
    }
    if (moved != null) {
      RecentRuns.add(step, moved.run(), target, moved.written());
    }
    for (Settle settle : step.rows().all(QUESTIONS).values()) {
      String run = settle.getRun();
      if (step.rows().get(UNANSWERED, settle.getId()) != null
          && (run == null || RecentRuns.hasWorkedOn(step, run, target))) {
        step.tell(Key.parse(target), settle);
        countAnswers(step, settle.getId(), 1);
      }
    }
  }

  private static void publishMember(
      RuleContext step, String target, @Nullable Member old, Member member) {
    boolean news = old == null || old.written() != member.written();
    if (news || (old != null && !Objects.equals(old.task(), member.task()))) {
      change(step);
      JobTarget used = new JobTarget(target, member.written(), step.timestamp(), member.task());
      step.publish(
          new EngineOutput.JobChange(Topics.jobTargetKey(step.key().name(), target), used));
    }
    if (news && member.written()) {
      step.signal(new Signal.Wrote(Key.parse(target)));
    }
  }

  private static void checked(RuleContext step, Checked checked) {
    Member old = step.rows().get(TrackedJob.MEMBERS, checked.getTarget());
    if (old != null && checked.getOutcome() == null) {
      step.rows()
          .put(
              TrackedJob.MEMBERS,
              checked.getTarget(),
              new Member(old.run(), old.written(), null, old.task()));
    }
  }

  private static void settle(RuleContext step, Settle settle) {
    Set<String> asked =
        settle.getRun() == null
            ? step.rows().all(TrackedJob.MEMBERS).keySet()
            : RecentRuns.targetsOf(step, settle.getRun()).keySet();
    asked.forEach(target -> step.tell(Key.parse(target), settle));
    step.rows().put(QUESTIONS, settle.getId(), settle);
    countAnswers(step, settle.getId(), asked.size());
  }

  private static void countAnswers(RuleContext step, String id, int change) {
    int left = Objects.requireNonNullElse(step.rows().get(UNANSWERED, id), 0) + change;
    if (left > 0) {
      step.rows().put(UNANSWERED, id, left);
    } else {
      step.rows().remove(UNANSWERED, id);
      step.rows().put(ANSWERED, id, true);
    }
  }

  private static void publish(RuleContext step) {
    TrackedJob job = TrackedJob.of(step);
    String state = stateOf(step, job, null).toString();
    if (job.firstOffset >= 0 && !state.equals(step.rows().get(PUBLISHED))) {
      step.rows().put(PUBLISHED, state);
      step.publish(new EngineOutput.JobChange(step.key().name(), stateOf(step, job, null)));
    }
    if (!ExpectedFiles.isCounting(step)) {
      for (String id : step.rows().all(ANSWERED).keySet()) {
        Settle question = step.rows().get(QUESTIONS, id);
        if (question != null && question.getRun() != null) {
          RecentRuns.report(step, id, question.getRun());
        }
        step.rows().remove(QUESTIONS, id);
        step.publish(new EngineOutput.JobChange(step.key().name(), stateOf(step, job, id)));
        step.rows().remove(ANSWERED, id);
      }
    }
  }

  private static JobState stateOf(RuleContext step, TrackedJob job, @Nullable String settled) {
    boolean begun = job.firstOffset >= 0;
    return new JobState(
        job.activeRuns,
        ExpectedFiles.progress(step),
        settled,
        job.firstOffset,
        job.lostRuns,
        job.user,
        job.schedulerJob,
        begun ? Instant.ofEpochMilli(job.startedAt) : null,
        begun ? Instant.ofEpochMilli(job.changedAt) : null,
        job.endedRuns,
        job.failedRuns,
        job.lastStatus,
        job.arrays.stream().map(TaskArray::toRecord).toList(),
        job.tasksToCome());
  }

  private static void withdraw(RuleContext step) {
    String name = step.key().name();
    for (String target : step.rows().all(TrackedJob.MEMBERS).keySet()) {
      step.publish(new EngineOutput.JobChange(Topics.jobTargetKey(name, target), null));
    }
    step.publish(new EngineOutput.JobChange(name, null));
  }
}
