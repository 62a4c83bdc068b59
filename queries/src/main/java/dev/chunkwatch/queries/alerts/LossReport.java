package dev.chunkwatch.queries.alerts;

import static java.util.stream.Collectors.groupingBy;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AlertKind;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sums up warnings and critical alerts. An incident or a target counts in each group that has an
 * alert about it, and once in the total.
 *
 * @param groups those that lost most first
 */
public record LossReport(@Nullable Instant since, Grouping by, List<Group> groups, Group total) {
  private static final Comparator<Group> WORST_FIRST =
      Comparator.comparingLong(Group::bytesLost)
          .thenComparingLong(Group::incidents)
          .reversed()
          .thenComparing(Group::name, Comparator.nullsLast(Comparator.naturalOrder()));

  /** The field of an alert that decides its group. */
  public enum Grouping {
    USER,
    HOST,
    MOUNT,
    KIND;

    /** Throws {@link IllegalArgumentException}, which calls the value {@code name}. */
    public static Grouping parse(String name, String text) {
      return Stream.of(values())
          .filter(one -> AlertJson.word(one).equalsIgnoreCase(text))
          .findAny()
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      "%s is one of user, host, mount, kind, not '%s'".formatted(name, text)));
    }

    private Optional<String> of(Alert alert) {
      return Optional.ofNullable(
          switch (this) {
            case USER -> alert.getUser();
            case HOST -> alert.getHost();
            case MOUNT -> alert.getMount();
            case KIND -> alert.getKind();
          });
    }
  }

  /**
   * The figures of some alerts.
   *
   * @param name null for the total, and for alerts that lack the field
   * @param critical how many of the incidents have a critical alert
   * @param firing how many have a firing one
   * @param targets how many targets lost bytes
   * @param bytesLost also if they have been written again since
   * @param bytesAtRisk what firing alerts warn of, beyond what is lost
   */
  public record Group(
      @Nullable String name,
      long incidents,
      long critical,
      long firing,
      long targets,
      long bytesLost,
      long bytesAtRisk) {

    private static Group of(@Nullable String name, List<Alert> alerts) {
      Map<String, Long> lost = bytesByTarget(alerts, LossReport::isLoss);
      long bytesLost = sum(lost);
      long inDoubt = sum(bytesByTarget(alerts, one -> isLoss(one) || AlertQueries.isFiring(one)));
      return new Group(
          name,
          countIncidents(alerts, alert -> true),
          countIncidents(alerts, alert -> alert.getSeverity() == Severity.CRITICAL),
          countIncidents(alerts, AlertQueries::isFiring),
          lost.size(),
          bytesLost,
          inDoubt - bytesLost);
    }
  }

  /** {@code alerts} has the latest state of each. */
  public static LossReport of(Collection<Alert> alerts, AlertFilter filter, Grouping by) {
    List<Alert> counted =
        alerts.stream()
            .filter(alert -> alert.getSeverity() != Severity.INFO)
            .filter(filter)
            .toList();
    List<Group> groups =
        counted.stream().collect(groupingBy(by::of)).entrySet().stream()
            .map(group -> Group.of(group.getKey().orElse(null), group.getValue()))
            .sorted(WORST_FIRST)
            .toList();
    return new LossReport(filter.since(), by, groups, Group.of(null, counted));
  }

  /**
   * A hang loses nothing until the job is killed, which raises another alert. One that has turned
   * out harmless, as when a silent node comes back, has no bytes at risk any more.
   */
  private static boolean isLoss(Alert alert) {
    return alert.getSeverity() == Severity.CRITICAL && !AlertKind.CLOSE_HANG.matches(alert);
  }

  /** The alerts of one target are about the same bytes, so the largest figure counts. */
  private static Map<String, Long> bytesByTarget(List<Alert> alerts, Predicate<Alert> counts) {
    Map<String, Long> bytes = new HashMap<>();
    for (Alert alert : alerts) {
      long figure = Objects.requireNonNullElse(alert.getBytesAtRisk(), 0L);
      if (figure > 0 && counts.test(alert)) {
        bytes.merge(alert.getKey(), figure, Math::max);
      }
    }
    return bytes;
  }

  private static long sum(Map<String, Long> bytes) {
    return bytes.values().stream().mapToLong(Long::longValue).sum();
  }

  private static long countIncidents(List<Alert> alerts, Predicate<Alert> counts) {
    return alerts.stream().filter(counts).map(Alert::getIncident).distinct().count();
  }
}
