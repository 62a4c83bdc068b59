package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.avro.JobState;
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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the index says a replay must read.
 *
 * @param until nothing later bears on the selection
 */
record ReadPlan(List<ReadPlan.KeyRange> parts, Instant until) {
  /** Longer than the rules of a node or a mount remember anything of other jobs. */
  private static final Duration WARM_UP = Duration.ofSeconds(90);

  static final String INDEX_BEHIND_NOTE =
      "The monitors are down or behind, and what they have not reached may be missing here.";

  private static final Instant END_OF_LOG = Instant.parse("9999-01-01T00:00:00Z");

  /**
   * What one key has of one job.
   *
   * @param from where to seek
   * @param origin the offset that the key's state comes from
   * @param needed the first offset that an exact replay cannot do without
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
    if (all.isEmpty()) {
      String unknown =
          job == null
              ? "no watched job is known to have worked on " + selection.subject()
              : "no job named '"
                  + JobId.parse(job).name()
                  + "' is known; chunkwatch run prints each job's name";
      throw new NoHistoryException(
          log.isIndexBehind() ? unknown + ". " + INDEX_BEHIND_NOTE : unknown);
    }
    // A job that hangs adds nothing to the log, and yet its time-outs run.
    boolean running =
        index.values().stream().anyMatch(b -> b instanceof JobState s && s.getActiveRuns() > 0);
    List<IndexedSpan> wanted =
        all.stream().filter(found -> isWanted(found, selection, running)).toList();
    Instant last =
        wanted.stream()
            .filter(found -> job != null || found.key().kind() == Key.Kind.TARGET)
            .map(found -> found.span().getUntil())
            .max(Comparator.naturalOrder())
            .orElse(Instant.EPOCH);
    Instant until = running ? END_OF_LOG : last.plus(longestOverride(selection));
    Instant asked = selection.until();
    return new ReadPlan(parts(wanted), asked != null && asked.isBefore(until) ? asked : until);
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

  private static boolean isWanted(IndexedSpan found, ReplaySelection selection, boolean running) {
    return found.key().kind() != Key.Kind.TARGET
        || (!selection.isTooLate(found.span().getFrom())
            && (running || !selection.isTooEarly(found.span().getUntil())));
  }

  private static List<KeyRange> parts(List<IndexedSpan> spans) {
    Map<String, Instant> jobStarts = new HashMap<>();
    spans.stream()
        .filter(found -> found.key().kind() == Key.Kind.JOB)
        .forEach(found -> jobStarts.put(found.job(), found.span().getFrom()));
    List<KeyRange> parts = new ArrayList<>();
    for (IndexedSpan found : spans) {
      LogSpan span = found.span();
      if (LogSpanPublisher.isShared(found.key())) {
        // A node hears of a job through the monitor, perhaps long after its own last heartbeat.
        Instant jobStart = jobStarts.getOrDefault(found.job(), span.getFrom());
        Instant from = Collections.min(List.of(span.getFrom(), jobStart)).minus(WARM_UP);
        parts.add(new KeyRange(found.key(), from, span.getOrigin(), span.getFirst()));
      } else {
        parts.add(new KeyRange(found.key(), span.getFrom(), span.getOrigin(), span.getOrigin()));
      }
    }
    return parts;
  }

  /** A longer time-out would have run out after the recorded history had ended. */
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
