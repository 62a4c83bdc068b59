package dev.chunkwatch.cli.stack.cap;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.KeptPartition;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.publish.LogSpanPublisher;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * What must not be dropped: the records of targets that have a firing alert or are unfinished, of
 * their jobs and of running jobs, and the ticks and nodes' records that a replay of those needs.
 */
final class Holds implements KeptPartition.Needs {
  /** A check may yet raise an alert. With routine checks off, none comes. */
  private static final Duration MAX_WAIT_FOR_VERDICT = Duration.ofHours(1);

  /** A replay reads a node's records from somewhat before the job. */
  private static final Duration LEAD = Duration.ofMinutes(2);

  private final Survey survey;
  private final Map<String, Long> starts = new HashMap<>();
  private final Set<String> jobs = new HashSet<>();

  /** The keys that serve job after job, and the times in which their records are needed. */
  private final Set<String> shared = new HashSet<>();

  private final NavigableMap<Instant, Instant> windows = new TreeMap<>();

  /**
   * Works out what is needed now.
   *
   * @param spans finds the spans whose job and key are accepted
   * @param checkingSince no target's wait for its check counts from before this time
   */
  Holds(
      Survey survey,
      Function<BiPredicate<String, Key>, List<Survey.Span>> spans,
      int partitions,
      Instant checkingSince,
      Instant now) {
    this.survey = survey;
    survey.targets.forEach(
        (key, target) -> {
          Instant waitsSince = later(target.changedAt(), checkingSince);
          boolean awaitsVerdict =
              !target.checked() && waitsSince.plus(MAX_WAIT_FOR_VERDICT).isAfter(now);
          if (target.writing() || awaitsVerdict) {
            holdPresentContent(key, target);
          }
        });
    for (TopicRecord<Alert> record : survey.alerts.values()) {
      Alert alert = Objects.requireNonNull(record.value());
      if (AlertQueries.isFiring(alert)) {
        hold(alert);
      }
    }
    holdFormerNames();
    survey.jobs.keySet().stream().filter(survey::isRunning).forEach(jobs::add);
    jobs.forEach(job -> hold(Key.job(job).toString(), 0));
    holdSurroundings(spans.apply(this::needsSpan), partitions);
  }

  @Override
  public Map<String, Long> starts() {
    return starts;
  }

  @Override
  public boolean includes(String key, long offset, Instant time) {
    if (offset < starts.getOrDefault(key, Long.MAX_VALUE)) {
      return false;
    }
    Map.Entry<Instant, Instant> window = windows.floorEntry(time);
    return !shared.contains(key) || (window != null && !time.isAfter(window.getValue()));
  }

  /** A file that is created again and again needs only its records since the last time. */
  private void holdPresentContent(String key, Survey.Target target) {
    hold(key, Math.max(0, target.start()));
    target.formerStarts().forEach(start -> hold(start.getKey(), start.getOffset()));
    Optional.ofNullable(target.job()).ifPresent(jobs::add);
  }

  private void hold(Alert alert) {
    hold(alert.getKey(), 0);
    JobId.of(alert).ifPresent(job -> jobs.add(job.toString()));
    Survey.Target target = survey.targets.get(alert.getKey());
    if (target != null) {
      target.formerStarts().forEach(start -> hold(start.getKey(), 0));
      Optional.ofNullable(target.job()).ifPresent(jobs::add);
    }
  }

  private void hold(String key, long from) {
    starts.merge(key, from, Math::min);
  }

  /** For a target whose state does not say where its history starts. */
  private void holdFormerNames() {
    for (int before = 0; before < starts.size(); ) {
      before = starts.size();
      for (Displaced rename : survey.renames.values()) {
        if (starts.containsKey(rename.getTo())) {
          hold(rename.getTarget(), 0);
        }
      }
    }
  }

  private boolean needsSpan(String job, Key key) {
    return jobs.contains(job)
        && (LogSpanPublisher.isShared(key) || starts.containsKey(key.toString()));
  }

  private void holdSurroundings(List<Survey.Span> needed, int partitions) {
    NavigableMap<Instant, Instant> spans = new TreeMap<>();
    for (Survey.Span span : needed) {
      if (LogSpanPublisher.isShared(Key.parse(span.key()))) {
        shared.add(span.key());
      }
      Instant until = survey.isRunning(span.job()) ? Instant.MAX : span.until();
      spans.merge(span.from().minus(LEAD), until, Holds::later);
    }
    spans.forEach(this::addWindow);
    if (!windows.isEmpty()) {
      IntStream.range(0, partitions).forEach(number -> shared.add(Key.clock(number).toString()));
    }
    shared.forEach(key -> hold(key, 0));
  }

  /** In the order of their starts. */
  private void addWindow(Instant from, Instant until) {
    Map.Entry<Instant, Instant> last = windows.lastEntry();
    boolean overlaps = last != null && !from.isAfter(last.getValue());
    windows.merge(last != null && overlaps ? last.getKey() : from, until, Holds::later);
  }

  private static Instant later(Instant one, Instant other) {
    return one.isAfter(other) ? one : other;
  }
}
