package dev.chunkwatch.cli.jobs;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.revalidator.census.CensusTaker;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Glob;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * How many of the files are there that a job was to leave.
 *
 * @param gaps some of those that are missing, where the others' names tell
 * @param includes whether a path is among those found
 */
record FileCount(
    String glob, long expected, long found, List<String> gaps, Predicate<String> includes) {

  static FileCount onDisk(Expectation files) throws InterruptedException {
    try {
      Set<String> paths = CensusTaker.findHere(files.getGlob());
      return new FileCount(
          files.getGlob(),
          files.getCount(),
          paths.size(),
          CensusTaker.gaps(paths),
          paths::contains);
    } catch (IOException | DirectoryIteratorException | IllegalArgumentException e) {
      String why = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      throw new Refusal("--expect cannot count %s: %s".formatted(files.getGlob(), why), e);
    }
  }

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
