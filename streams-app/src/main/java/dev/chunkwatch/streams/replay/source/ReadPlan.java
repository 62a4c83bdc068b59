package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.LogSpan;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.publish.LogSpanPublisher;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which ranges of the event log a replay must read, worked out from the spans in the jobs topic.
 *
 * @param until no later record affects the selection
 * @param lacksKeys whether the job, or a target that it wrote, has been forgotten
 */
record ReadPlan(List<ReadPlan.KeyRange> ranges, Instant until, boolean lacksKeys) {
  /**
   * How long before a job a node's or a mount's key is replayed. Their rules forget other jobs
   * sooner than this.
   */
  private static final Duration WARM_UP = Duration.ofSeconds(90);

  static final String INDEX_BEHIND_NOTE =
      "The monitors are down or behind, and what they have not reached may be missing here.";

  private static final Instant END_OF_LOG = Instant.parse("9999-01-01T00:00:00Z");

  /**
   * Where one key's records about one job start.
   *
   * @param from the time to seek to
   * @param origin the offset of the first record that the key's state depends on
   * @param needed the replay is exact only if retention has kept this offset
   */
  record KeyRange(Key key, Instant from, long origin, long needed) {}

  private record IndexedSpan(String job, Key key, LogSpan span) {}

  /**
   * Looks a selection up.
   *
   * @throws NoHistory if the index has nothing on it
   */
  static ReadPlan of(IndexedLog log, ReplaySelection selection) {
    String job = selection.job();
    Map<String, Object> index =
        job == null
            ? ofTargets(log, selection)
            : log.index(job, key -> Topics.jobOf(key).equals(job));
    List<IndexedSpan> all = spans(index);
    // A node's span outlasts those of a job that is forgotten.
    boolean onlyShared = all.stream().allMatch(span -> LogSpanPublisher.isShared(span.key()));
    if (all.isEmpty() || (onlyShared && log.loss().isPresent())) {
      String unknown =
          job == null
              ? "no watched job is known to have worked on " + selection.subject()
              : "no job named '"
                  + JobId.parse(job).name()
                  + "' is known; chunkwatch run prints each job's name";
      Optional<String> why = log.isIndexBehind() ? Optional.of(INDEX_BEHIND_NOTE) : log.loss();
      throw new NoHistoryException(unknown + why.map(note -> ". " + note).orElse(""));
    }
    // A running job is read to the end: if it hangs it adds no records, but its time-outs still
    // run.
    boolean running =
        index.values().stream().anyMatch(b -> b instanceof JobState s && s.getActiveRuns() > 0);
    List<IndexedSpan> wanted =
        all.stream().filter(indexed -> isWanted(indexed, selection, running)).toList();
    Instant last =
        wanted.stream()
            .filter(indexed -> job != null || indexed.key().kind() == Key.Kind.TARGET)
            .map(indexed -> indexed.span().getUntil())
            .max(Comparator.naturalOrder())
            .orElse(Instant.EPOCH);
    Instant until = running ? END_OF_LOG : last.plus(longestOverride(selection));
    Instant asked = selection.until();
    return new ReadPlan(
        ranges(wanted),
        asked != null && asked.isBefore(until) ? asked : until,
        lacksJob(job, all) || lacksTargets(index, all, selection));
  }

  private static boolean lacksJob(@Nullable String job, List<IndexedSpan> spans) {
    return job != null && spans.stream().noneMatch(span -> span.key().kind() == Key.Kind.JOB);
  }

  /** A target that was renamed has its span under the name that it was written by. */
  private static boolean lacksTargets(
      Map<String, Object> index, List<IndexedSpan> spans, ReplaySelection selection) {
    Set<String> known = new HashSet<>();
    spans.forEach(indexed -> known.add(indexed.key().toString()));
    for (Object body : index.values()) {
      if (body instanceof Displaced rename && rename.getTo() != null) {
        known.add(rename.getTo());
      }
    }
    return index.values().stream()
        .anyMatch(
            body ->
                body instanceof JobTarget target
                    && target.getWritten()
                    && !known.contains(target.getTarget())
                    && selection.covers(Key.parse(target.getTarget())));
  }

  /** The targets' spans, and those of their jobs and nodes, which tell how the writers ended. */
  private static Map<String, Object> ofTargets(IndexedLog log, ReplaySelection selection) {
    Map<String, Object> index =
        new HashMap<>(
            log.index(
                null, key -> LogSpanPublisher.spanned(key).filter(selection::covers).isPresent()));
    Set<String> jobs = index.keySet().stream().map(Topics::jobOf).collect(Collectors.toSet());
    if (!jobs.isEmpty()) {
      index.putAll(
          log.index(
              jobs.size() == 1 ? jobs.iterator().next() : null,
              key -> jobs.contains(key) || (jobs.contains(Topics.jobOf(key)) && isContext(key))));
    }
    return index;
  }

  private static boolean isContext(String recordKey) {
    return LogSpanPublisher.spanned(recordKey)
        .filter(key -> key.kind() == Key.Kind.JOB || key.kind() == Key.Kind.NODE)
        .isPresent();
  }

  private static List<IndexedSpan> spans(Map<String, Object> index) {
    List<IndexedSpan> spans = new ArrayList<>();
    index.forEach(
        (recordKey, body) -> {
          if (body instanceof LogSpan span) {
            spans.add(new IndexedSpan(Topics.jobOf(recordKey), Key.parse(span.getKey()), span));
          }
        });
    return spans;
  }

  private static boolean isWanted(IndexedSpan indexed, ReplaySelection selection, boolean running) {
    return indexed.key().kind() != Key.Kind.TARGET
        || (!selection.isTooLate(indexed.span().getFrom())
            && (running || !selection.isTooEarly(indexed.span().getUntil())));
  }

  private static List<KeyRange> ranges(List<IndexedSpan> spans) {
    Map<String, Instant> jobStarts = new HashMap<>();
    spans.stream()
        .filter(indexed -> indexed.key().kind() == Key.Kind.JOB)
        .forEach(indexed -> jobStarts.put(indexed.job(), indexed.span().getFrom()));
    List<KeyRange> ranges = new ArrayList<>();
    for (IndexedSpan indexed : spans) {
      LogSpan span = indexed.span();
      if (LogSpanPublisher.isShared(indexed.key())) {
        // Start no later than the job: the monitor may tell the node's key of a job long after the
        // node's last heartbeat.
        Instant jobStart = jobStarts.getOrDefault(indexed.job(), span.getFrom());
        Instant from = Collections.min(List.of(span.getFrom(), jobStart)).minus(WARM_UP);
        ranges.add(new KeyRange(indexed.key(), from, span.getOrigin(), span.getFirst()));
      } else {
        ranges.add(new KeyRange(indexed.key(), span.getFrom(), span.getOrigin(), span.getOrigin()));
      }
    }
    return ranges;
  }

  /** How much further to read, since a longer time-out may expire after the last span has ended. */
  private static Duration longestOverride(ReplaySelection selection) {
    Settings tried = new Settings(selection.overrides());
    return selection.overrides().keySet().stream()
        .map(
            key ->
                tried.get(ReplaySelection.setting(key)) instanceof Duration d ? d : Duration.ZERO)
        .max(Comparator.naturalOrder())
        .orElse(Duration.ZERO);
  }
}
