package dev.chunkwatch.streams.publish;

import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.RunReport;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.job.Launches;
import dev.chunkwatch.streams.projection.job.RecentRuns;
import dev.chunkwatch.streams.projection.job.TaskAttempts;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import org.jspecify.annotations.Nullable;

/** Publishes a job's state, with a record for each of its targets, tasks and launches. */
public final class JobPublisher implements Publisher {
  private static final PrivateTable<String> PUBLISHED =
      new PrivateTable<>("published", String.class);

  @Override
  public void register(Reactions<PublisherContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.on(
        Signal.MemberChanged.class,
        (context, change) -> publishPart(context, change.target().getTarget(), change.target()));
    job.on(
        Signal.TaskChanged.class,
        (context, change) -> publishTask(context, change.index(), change.task()));
    job.on(
        Signal.LaunchChanged.class,
        (context, change) -> publishLaunch(context, change.name(), change.launch()));
    job.on(Signal.JobSettled.class, JobPublisher::answer);
    job.on(EngineSignal.BeforeCommit.class, (context, end) -> publishIfChanged(context));
    job.on(Signal.Expiring.class, (context, expiring) -> withdraw(context));
  }

  private static void publishIfChanged(PublisherContext context) {
    JobState state = TrackedJob.toRecord(context, null);
    String text = state.toString();
    if (TrackedJob.of(context).hasBegun() && !text.equals(context.rows().get(PUBLISHED))) {
      context.rows().put(PUBLISHED, text);
      publishState(context, state);
    }
  }

  /** The state that names the Settle comes last, so that its reader has seen all the rest. */
  private static void answer(PublisherContext context, Signal.JobSettled settled) {
    publishIfChanged(context);
    if (settled.run() != null) {
      RecentRuns.report(context, settled.id(), settled.run())
          .forEach(report -> publishReport(context, report));
    }
    publishState(context, TrackedJob.toRecord(context, settled.id()));
  }

  private static void withdraw(PublisherContext context) {
    TaskAttempts.indices(context).forEach(index -> publishTask(context, index, null));
    Launches.names(context).forEach(name -> publishLaunch(context, name, null));
    publishReport(context, null);
    context
        .rows()
        .all(TrackedJob.MEMBERS)
        .keySet()
        .forEach(target -> publishPart(context, target, null));
    publishState(context, null);
  }

  private static void publishState(PublisherContext context, @Nullable JobState state) {
    context.publish(new EngineOutput.JobChange(context.key().name(), state));
  }

  private static void publishTask(PublisherContext context, String index, @Nullable JobTask task) {
    publishPart(context, "task " + index, task);
  }

  private static void publishReport(PublisherContext context, @Nullable RunReport report) {
    publishPart(context, "run report", report);
  }

  private static void publishLaunch(
      PublisherContext context, String name, @Nullable JobLaunch launch) {
    context.publish(
        new EngineOutput.JobChange(Topics.jobLaunchKey(context.key().name(), name), launch));
  }

  private static void publishPart(PublisherContext context, String part, @Nullable Object body) {
    context.publish(
        new EngineOutput.JobChange(Topics.jobTargetKey(context.key().name(), part), body));
  }
}
