package dev.chunkwatch.queries.history;

import dev.chunkwatch.formats.salvage.WriteHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What the event log knows of one file.
 *
 * @param writes empty if the file was never watched, or has changed since
 * @param notes sentences for the user on what cannot be used
 */
public record FileHistory(Optional<WriteHistory> writes, List<String> notes) {
  public static final FileHistory NONE = new FileHistory(Optional.empty(), List.of());

  /** A file system's clock is coarse, and may be another host's. */
  private static final Duration CLOCK_SLACK = Duration.ofSeconds(2);

  /** Compares a generation with the file, and keeps it only if it is about the same bytes. */
  static FileHistory of(Path file, FileGeneration generation, boolean shipped) throws IOException {
    if (generation.isEmpty()) {
      return NONE;
    }
    Instant modified = Files.getLastModifiedTime(file).toInstant();
    CapturedHistory history = new CapturedHistory(generation, shipped && generation.complete());
    if ((generation.closed() && modified.isAfter(generation.changedAt().plus(CLOCK_SLACK)))
        || !HistoryMatchCheck.matches(history, file)) {
      String note = file + " has changed since a watched job wrote it, so its history is not used";
      return new FileHistory(Optional.empty(), List.of(note));
    }
    String lacks =
        "the history of %s lacks %s, whose type, filters or fill value capture could not record";
    return new FileHistory(
        Optional.of(history),
        history.undescribedDatasets().stream().map(name -> lacks.formatted(file, name)).toList());
  }
}
