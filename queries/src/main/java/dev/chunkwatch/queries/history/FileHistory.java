package dev.chunkwatch.queries.history;

import dev.chunkwatch.formats.salvage.WriteHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What the event log knows of one file.
 *
 * @param writes empty if the file was never watched, or has changed since
 * @param notes sentences for the user on which history is used, or cannot be
 */
public record FileHistory(Optional<WriteHistory> writes, List<String> notes) {
  public static final FileHistory NONE = new FileHistory(Optional.empty(), List.of());

  /** A file system's clock is coarse, and may be another host's. */
  private static final Duration CLOCK_SLACK = Duration.ofSeconds(2);

  FileHistory withNote(String note) {
    return new FileHistory(writes, Stream.concat(notes.stream(), Stream.of(note)).toList());
  }

  /** Compares a generation with the file, and keeps it only if it is about the same bytes. */
  static FileHistory of(Path file, FileGeneration generation, boolean shipped) throws IOException {
    if (generation.isEmpty()) {
      return NONE;
    }
    Instant modified = Files.getLastModifiedTime(file).toInstant();
    CapturedHistory history = new CapturedHistory(generation, shipped && generation.complete());
    if ((generation.closed() && modified.isAfter(generation.changedAt().plus(CLOCK_SLACK)))
        || !HistoryMatchCheck.of(history, file).isPlausible()) {
      String note = file + " has changed since a watched job wrote it, so its history is not used";
      return new FileHistory(Optional.empty(), List.of(note));
    }
    return new FileHistory(Optional.of(history), List.of());
  }

  /** For a file that the user says was written as {@code former}. A copy has a later time. */
  static FileHistory ofNamed(Path file, Path former, FileGeneration generation, boolean shipped)
      throws IOException {
    CapturedHistory history = new CapturedHistory(generation, shipped && generation.complete());
    if (!HistoryMatchCheck.of(history, file).isPlausible()) {
      throw new IOException(file + " does not hold what was last written to " + former);
    }
    return new FileHistory(Optional.of(history), List.of());
  }

  /** Empty unless digests show that the file is the one that was written as {@code former}. */
  static Optional<FileHistory> ofCandidate(
      Path file, String former, FileGeneration generation, boolean shipped) throws IOException {
    CapturedHistory history = new CapturedHistory(generation, shipped && generation.complete());
    if (history.datasets().isEmpty() || !HistoryMatchCheck.of(history, file).isConvincing()) {
      return Optional.empty();
    }
    String note = file + " holds what was written to " + former + ", whose history is used";
    return Optional.of(new FileHistory(Optional.of(history), List.of(note)));
  }
}
