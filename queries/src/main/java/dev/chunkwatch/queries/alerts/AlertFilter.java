package dev.chunkwatch.queries.alerts;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.TimeParser;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Selects alerts by the flags of a command, or by the API's parameters of the same names. */
public final class AlertFilter implements Predicate<Alert> {
  public static final List<String> NAMES =
      List.of("job", "user", "cluster", "incident", "since", "state", "severity", "path", "kind");

  private final Map<String, String> given;
  private final String prefix;
  private final List<Predicate<Alert>> conditions = new ArrayList<>();
  private final @Nullable AlertState state;
  private final @Nullable Instant since;

  /**
   * Takes the values of any of the {@link #NAMES}.
   *
   * @param prefix what stands before a name in an error, such as two dashes
   * @throws IllegalArgumentException with what is accepted, if a value is not
   */
  public AlertFilter(Map<String, String> given, String prefix, Clock clock) {
    this.given = Map.copyOf(given);
    this.prefix = prefix;
    state = choice("state", List.of(AlertState.values()), AlertJson::word).orElse(null);
    since =
        value("since")
            .map(text -> new TimeParser(clock).first(prefix + "since", text))
            .orElse(null);
    JobQuery job = new JobQuery(given.get("job"), null, given.get("cluster"));
    conditions.add(job::matches);
    value("user").ifPresent(user -> conditions.add(alert -> user.equals(alert.getUser())));
    value("incident").ifPresent(id -> conditions.add(alert -> id.equals(alert.getIncident())));
    value("path").map(this::asFolder).ifPresent(path -> conditions.add(alert -> isAt(alert, path)));
    choice("kind", List.of(AlertKind.values()), AlertKind::id)
        .ifPresent(kind -> conditions.add(kind::matches));
    choice("severity", List.of(Severity.values()), AlertJson::word)
        .ifPresent(severity -> conditions.add(alert -> alert.getSeverity() == severity));
  }

  /** The records among which all matches are. */
  public RecordQuery<Alert> query() {
    return AlertQueries.query(given.get("job"), given.get("incident"));
  }

  /** Alerts that first fired before this do not match. */
  public @Nullable Instant since() {
    return since;
  }

  @Override
  public boolean test(Alert alert) {
    return (state == null || state == alert.getState()) && matchesInAnyState(alert);
  }

  public boolean matchesInAnyState(Alert alert) {
    return (since == null || !alert.getFiredAt().isBefore(since))
        && conditions.stream().allMatch(condition -> condition.test(alert));
  }

  private Optional<String> value(String name) {
    return Optional.ofNullable(given.get(name));
  }

  private <E> Optional<E> choice(String name, List<E> all, Function<E, String> spelling) {
    List<String> words = all.stream().map(spelling).toList();
    return value(name)
        .map(
            text -> {
              int index = words.indexOf(text.toLowerCase(Locale.ROOT));
              if (index < 0) {
                throw new IllegalArgumentException(
                    "%s%s is one of %s, not '%s'"
                        .formatted(prefix, name, String.join(", ", words), text));
              }
              return all.get(index);
            });
  }

  /** With a slash at its end, so that /data/run1 does not match /data/run10. */
  private String asFolder(String path) {
    if (!path.startsWith("/") || Stream.of(path.split("/", -1)).anyMatch(".."::equals)) {
      throw new IllegalArgumentException(
          "%spath is an absolute path without '..', not '%s'".formatted(prefix, path));
    }
    return (path + "/").replaceAll("/(\\.?/)++", "/");
  }

  /** A path may name the target, a folder above it, or an array or chunk inside a store. */
  private static boolean isAt(Alert alert, String folder) {
    String target = alert.getPath() + "/";
    return alert.getPath() != null && (target.startsWith(folder) || folder.startsWith(target));
  }
}
