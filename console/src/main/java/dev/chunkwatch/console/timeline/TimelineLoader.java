package dev.chunkwatch.console.timeline;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.console.Feed;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.replay.Replayer;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** What is too large to keep for every job and target, and is read from Kafka when asked for. */
public final class TimelineLoader implements AutoCloseable {
  /** Records of one moment reach their topics one after another, and a story needs them all. */
  private static final Duration SETTLING = Duration.ofSeconds(15);

  private final KafkaCluster kafka;
  private final Loader<TimelineView> timelines;
  private final Loader<Verdict> verdicts;

  public TimelineLoader(KafkaCluster kafka) {
    this.kafka = kafka;
    timelines = new Loader<>(Duration.ofSeconds(3), error -> Feed.describe(kafka, error));
    verdicts = new Loader<>(Duration.ofSeconds(3), error -> Feed.describe(kafka, error));
  }

  public Loaded<TimelineView> history(JobRow job, Duration timeout) throws InterruptedException {
    boolean moving = job.state() == JobRow.State.RUNNING || isRecent(job.updatedAt());
    return history(ReplaySelection.job(job.id().toString()), moving ? Instant.now() : job, timeout);
  }

  public Loaded<TimelineView> history(TargetSummary target, List<Alert> alerts, Duration timeout)
      throws InterruptedException {
    boolean moving = target.writers() > 0 || isRecent(target.updatedAt());
    Object version = List.of(target, alerts.stream().map(Alert::getUpdatedAt).toList());
    return history(
        ReplaySelection.target(Key.parse(target.key())), moving ? Instant.now() : version, timeout);
  }

  public Loaded<Verdict> verdict(TargetSummary target, Duration timeout)
      throws InterruptedException {
    TargetSummary.Place place = target.place();
    return target.verdict() == null
        ? new Loaded<>(null, null)
        : verdicts.get(place, place, () -> verdictAt(place), timeout);
  }

  @Override
  public void close() {
    timelines.close();
    verdicts.close();
  }

  private Loaded<TimelineView> history(ReplaySelection selection, Object version, Duration timeout)
      throws InterruptedException {
    return timelines.get(
        selection,
        version,
        () -> TimelineView.of(Replayer.of(kafka, selection), Instant.now()),
        timeout);
  }

  private static boolean isRecent(Instant time) {
    return time.plus(SETTLING).isAfter(Instant.now());
  }

  private Verdict verdictAt(TargetSummary.Place place) {
    Map<String, Integer> oneRecord =
        Map.of(
            ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 1, ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 10);
    try (var consumer = kafka.consumer(oneRecord)) {
      TopicPartition partition = new TopicPartition(kafka.files().name(), place.partition());
      consumer.assign(List.of(partition));
      consumer.seek(partition, place.offset());
      for (var record : consumer.poll(Duration.ofMillis(KafkaCluster.TIMEOUT_MILLIS))) {
        if (record.offset() != place.offset()) {
          throw new KafkaException("a newer state has replaced it");
        }
        return Objects.requireNonNull(kafka.files().decode(record.value()).getVerdict());
      }
      throw new TimeoutException();
    }
  }
}
