package dev.chunkwatch.console.timeline;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.kept.KeptEventLog;
import dev.chunkwatch.queries.history.JobRecords;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.SiteView;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.replay.Replayer;
import dev.chunkwatch.streams.replay.source.KafkaLog;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Replays a job or a target when its timeline is asked for, since not all timelines can be kept.
 */
public final class TimelineLoader implements AutoCloseable {
  /** For this long after a change, related records may still be on their way to other topics. */
  private static final Duration SETTLING = Duration.ofSeconds(15);

  private final KafkaCluster kafka;
  private final Loader<TimelineView> timelines;

  public TimelineLoader(KafkaCluster kafka) {
    this.kafka = kafka;
    timelines = new Loader<>(Duration.ofSeconds(3), kafka::describeFailure);
  }

  public Loaded<TimelineView> timeline(SiteView site, JobRow job, Duration timeout)
      throws InterruptedException {
    boolean changing = job.state() == JobRow.State.RUNNING || isRecent(job.updatedAt());
    return timeline(
        site, ReplaySelection.job(job.id().toString()), changing ? Instant.now() : job, timeout);
  }

  public Loaded<TimelineView> timeline(
      SiteView site, TargetSummary target, List<Alert> alerts, Duration timeout)
      throws InterruptedException {
    boolean changing = target.writers() > 0 || isRecent(target.updatedAt());
    Object version = List.of(target, alerts.stream().map(Alert::getUpdatedAt).toList());
    return timeline(
        site,
        ReplaySelection.target(Key.parse(target.key())),
        changing ? Instant.now() : version,
        timeout);
  }

  @Override
  public void close() {
    timelines.close();
  }

  private Loaded<TimelineView> timeline(
      SiteView site, ReplaySelection selection, Object version, Duration timeout)
      throws InterruptedException {
    return timelines.get(site.viewer(), selection, version, () -> replay(site, selection), timeout);
  }

  private TimelineView replay(SiteView site, ReplaySelection selection) {
    JobRecords jobs = new JobRecords(site.records());
    try (KafkaLog log = new KafkaLog(site.events(KeptEventLog.open(kafka)), jobs::named)) {
      return TimelineView.of(Replayer.of(log, selection), Instant.now());
    }
  }

  private static boolean isRecent(Instant time) {
    return time.plus(SETTLING).isAfter(Instant.now());
  }
}
