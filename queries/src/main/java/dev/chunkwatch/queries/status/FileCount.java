package dev.chunkwatch.queries.status;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Glob;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * How many of the files that a job should leave were found.
 *
 * @param gaps some of those that are missing, where the others' names tell
 * @param includes whether a path is among those found
 */
public record FileCount(
    String glob, long expected, long found, List<String> gaps, Predicate<String> includes) {

  /** The monitor's count, if the alert is about the {@code --expect} of a run. */
  static Optional<FileCount> in(Alert alert) {
    JsonNode evidence = AlertJson.evidence(alert);
    String glob = evidence.path("glob").asText();
    return glob.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new FileCount(
                glob,
                evidence.path("expected").asLong(),
                evidence.path("found").asLong(),
                List.of(),
                path -> Glob.matches(glob, path)));
  }

  boolean isShort() {
    return found < expected;
  }

  String describe() {
    String names = isShort() && !gaps.isEmpty() ? "; missing: " + String.join(", ", gaps) : "";
    return "%s: %d of %d found%s".formatted(glob, found, expected, names);
  }
}
