package dev.chunkwatch.streams.replay.story;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How other settings would have changed the alerts.
 *
 * @param differences one for each kind and target that differs, oldest first
 * @param until where the history ends: nothing is known of alerts that would have come later
 */
public record AlertComparison(List<Change> settings, List<Difference> differences, Instant until) {

  /**
   * Closer times count as equal: live facts take a moment to pass through the log, and replayed
   * ones do not.
   */
  private static final Duration SAME_TIME = Duration.ofSeconds(1);

  /** An overridden setting. {@code recorded} is its last value in the log, if it has one. */
  public record Change(String key, @Nullable String recorded, String tried) {}

  /** When the first alert of a kind fired on a target, and how many did. */
  public record Firing(Instant first, Severity severity, int count) {}

  /** An alert that differs. A side is null if the alert did not fire under those settings. */
  public record Difference(
      String kind, @Nullable String path, @Nullable Firing recorded, @Nullable Firing tried) {}

  private record KindAndPath(String kind, @Nullable String path) {}

  /** Both lists hold each alert as it first fired. */
  public static AlertComparison of(
      List<Change> settings, List<Alert> recorded, List<Alert> tried, Instant until) {
    Map<KindAndPath, Firing> before = firings(recorded);
    Map<KindAndPath, Firing> after = firings(tried);
    Map<KindAndPath, Instant> firstTimes = new LinkedHashMap<>();
    for (Map<KindAndPath, Firing> side : List.of(before, after)) {
      side.forEach(
          (subject, firing) ->
              firstTimes.merge(subject, firing.first(), (a, b) -> a.isBefore(b) ? a : b));
    }
    List<Difference> differences =
        firstTimes.entrySet().stream()
            .sorted(Map.Entry.comparingByValue())
            .map(Map.Entry::getKey)
            .filter(subject -> differ(before.get(subject), after.get(subject)))
            .map(t -> new Difference(t.kind(), t.path(), before.get(t), after.get(t)))
            .toList();
    return new AlertComparison(settings, differences, until);
  }

  private static Map<KindAndPath, Firing> firings(List<Alert> firstStates) {
    Map<KindAndPath, Firing> firings = new LinkedHashMap<>();
    for (Alert alert : firstStates) {
      firings.merge(
          new KindAndPath(alert.getKind(), alert.getPath()),
          new Firing(alert.getFiredAt(), alert.getSeverity(), 1),
          (first, later) -> new Firing(first.first(), first.severity(), first.count() + 1));
    }
    return firings;
  }

  private static boolean differ(@Nullable Firing one, @Nullable Firing other) {
    return one == null
        || other == null
        || one.count() != other.count()
        || one.severity() != other.severity()
        || Duration.between(one.first(), other.first()).abs().compareTo(SAME_TIME) >= 0;
  }
}
