package dev.chunkwatch.queries.status;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FoundFiles;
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
    return Optional.ofNullable(alert.getFiles())
        .or(() -> inEvidence(alert))
        .map(
            files ->
                new FileCount(
                    files.getGlob(),
                    files.getExpected(),
                    files.getFound(),
                    List.of(),
                    path -> Glob.matches(files.getGlob(), path)));
  }

  /** Release 0.1.0 stored the count only there. */
  private static Optional<FoundFiles> inEvidence(Alert alert) {
    JsonNode facts = AlertJson.evidence(alert);
    return Optional.ofNullable(facts.path("glob").textValue())
        .map(
            glob ->
                new FoundFiles(
                    glob, facts.path("expected").asLong(), facts.path("found").asLong()));
  }

  boolean isShort() {
    return found < expected;
  }

  String describe() {
    String names = isShort() && !gaps.isEmpty() ? "; missing: " + String.join(", ", gaps) : "";
    return "%s: %d of %d found%s".formatted(glob, found, expected, names);
  }
}
