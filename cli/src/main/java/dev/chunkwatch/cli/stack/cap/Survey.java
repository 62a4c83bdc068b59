package dev.chunkwatch.cli.stack.cap;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.HistoryStart;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.LogSpan;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.KafkaEventLog;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.publish.LogSpanPublisher;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** The little that trimming must know of each target, job and alert. There may be a million. */
final class Survey {
  /** The next task of an array may wait this long in the queue. */
  private static final Duration MAX_QUEUE_TIME = Duration.ofDays(14);

  /** All by their record's key. */
  final Map<String, Target> targets = new HashMap<>();

  final Map<String, Job> jobs = new HashMap<>();

  /** Only those to a target whose state does not say where its history starts. */
  final Map<String, Displaced> renames = new HashMap<>();

  /** Those that fire or are unrepaired, each as its latest record. */
  final Map<String, TopicRecord<Alert>> alerts = new HashMap<>();

  /**
   * @param checked whether it has a verdict, or is gone and needs none
   * @param chunks how many its verdict counts
   * @param start the offset at which its present content began; negative if that is not known
   * @param formerStarts likewise, under the keys that it was renamed from
   */
  record Target(
      @Nullable String job,
      boolean writing,
      boolean checked,
      long chunks,
      long start,
      List<HistoryStart> formerStarts,
      Instant changedAt) {}

  record Job(boolean running, Instant changedAt) {}

  record Span(String job, String key, Instant from, Instant until) {}

  static Survey of(KafkaCluster kafka, Instant now) {
    Survey survey = new Survey();
    try (TopicReader reader = new TopicReader(kafka)) {
      reader.handle(kafka.files(), key -> true, it -> survey.addFile(it.key(), it.value()));
      reader.handle(
          kafka.jobs(),
          key -> LogSpanPublisher.spanned(key).isEmpty(),
          it -> survey.addJob(it, now));
      reader.handle(kafka.alerts(), key -> true, survey::addAlert);
      // Alerts come last: a verdict that is seen must not lack the alert that it has raised.
      for (Topic<?> topic : List.of(kafka.files(), kafka.jobs(), kafka.alerts())) {
        reader.assign(reader.partitions(topic));
        reader.readToEnd();
      }
    }
    return survey;
  }

  /** Reads the spans whose job and key are wanted. */
  static List<Span> spans(KafkaCluster kafka, BiPredicate<String, Key> wanted) {
    Map<String, JobRecord> records;
    try (EventLog log = new KafkaEventLog(kafka)) {
      records =
          log.jobRecords(
              key ->
                  LogSpanPublisher.spanned(key)
                      .filter(of -> wanted.test(Topics.jobOf(key), of))
                      .isPresent());
    }
    List<Span> spans = new ArrayList<>();
    records.forEach(
        (key, record) -> {
          if (record.getBody() instanceof LogSpan span) {
            spans.add(new Span(Topics.jobOf(key), span.getKey(), span.getFrom(), span.getUntil()));
          }
        });
    return spans;
  }

  void addFile(String key, @Nullable FileState file) {
    if (file == null) {
      targets.remove(key);
      return;
    }
    Verdict verdict = file.getVerdict();
    List<HistoryStart> starts = file.getHistoryStarts();
    targets.put(
        key,
        new Target(
            JobId.of(file).map(job -> job.toString().intern()).orElse(null),
            file.getWriters() > 0,
            verdict != null || file.getRemoved(),
            verdict == null ? 0 : verdict.getChunks(),
            starts.isEmpty() ? -1 : starts.get(0).getOffset(),
            starts.size() > 1 ? starts.subList(1, starts.size()) : List.of(),
            file.getUpdatedAt()));
  }

  void addJob(TopicRecord<JobRecord> record, Instant now) {
    String key = record.key();
    Object body = record.value() == null ? null : record.value().getBody();
    jobs.remove(key);
    renames.remove(key);
    if (body instanceof JobState job) {
      boolean queued = job.getTasksToCome() > 0 && record.time().plus(MAX_QUEUE_TIME).isAfter(now);
      jobs.put(key, new Job(job.getActiveRuns() > 0 || queued, record.time()));
    } else if (body instanceof Displaced rename && rename.getTo() != null) {
      Target target = targets.get(rename.getTo());
      if (target == null || target.start() < 0) {
        renames.put(key, rename);
      }
    }
  }

  void addAlert(TopicRecord<Alert> record) {
    Alert alert = record.value();
    if (alert != null && AlertQueries.isStanding(alert)) {
      alerts.put(record.key(), record);
    } else {
      alerts.remove(record.key());
    }
  }

  boolean isRunning(@Nullable String job) {
    Job known = jobs.get(job);
    return known != null && known.running();
  }

  /** The oldest record in the alerts topic that still counts. */
  Optional<TopicRecord<Alert>> firstNeededAlert() {
    return alerts.values().stream()
        .filter(this::counts)
        .min(Comparator.comparing(TopicRecord::offset));
  }

  /** The last record of an unrepaired alert stays as it is when its key is forgotten. */
  private boolean counts(TopicRecord<Alert> record) {
    Alert alert = Objects.requireNonNull(record.value());
    return AlertQueries.isFiring(alert)
        || targets.containsKey(alert.getKey())
        || jobs.containsKey(Key.parse(alert.getKey()).name());
  }
}
