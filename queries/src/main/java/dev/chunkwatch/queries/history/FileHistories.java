package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the histories of some files. It follows their states, which say where each history is. A
 * file that was moved or copied unwatched is looked for among the unfinished files of its length.
 */
public final class FileHistories implements AutoCloseable {
  private static final int MAX_CANDIDATES = 16;

  private final EventLog events;
  private final String host;
  private final LatestRecords<FileState> states;

  /**
   * Looks the files' states up, all at once because without an index that scans a topic.
   *
   * @param host the name of the host that sees the files at these paths
   * @param files their real paths, and any that they had before
   */
  public FileHistories(EventLog events, RecordSource source, String host, List<Path> files) {
    this.events = events;
    this.host = host;
    Set<String> terms = new HashSet<>();
    for (Path file : files) {
      terms.addAll(keysOf(host, file));
      terms.add(RecordType.lengthTerm(file.toFile().length()));
    }
    RecordQuery<FileState> query = RecordQuery.of(RecordType.FILES, terms);
    states =
        new LatestRecords<>(
            source,
            query,
            state ->
                query.selectsAny(RecordType.FILES.terms(keyOf(state), state))
                    ? FileState.newBuilder(state).setVerdict(null).build()
                    : null);
  }

  /**
   * Reads the history of one of the files.
   *
   * @param former the path under which it was written, if that is known; else the same
   * @param shipped whether this host's journals are all in the log; if not, it is incomplete
   */
  public FileHistory of(Path file, Path former, boolean shipped) throws IOException {
    try {
      LogPartitions log = new LogPartitions(events);
      // The states are read after the monitors' offsets, so they cover all before those offsets.
      states.catchUp();
      GenerationReader reader = new GenerationReader(log);
      FileGeneration latest =
          keysOf(host, former).stream()
              .map(key -> reader.read(key, states.byKey().get(key)))
              .max(Comparator.comparing(FileGeneration::changedAt))
              .orElseThrow();
      if (!former.equals(file)) {
        if (latest.isEmpty()) {
          throw new IOException(
              "no history of %s is known; give the path that the job wrote, on its host%s"
                  .formatted(former, events.loss().map(why -> ". " + why).orElse("")));
        }
        return noteLoss(FileHistory.ofNamed(file, former, latest, shipped), file, latest);
      }
      FileHistory own = FileHistory.of(file, latest, shipped);
      // A copy that a watched program made has a history, but one without datasets.
      boolean useful = own.writes().isPresent() && !own.writes().get().datasets().isEmpty();
      Optional<FileHistory> moved = useful ? Optional.empty() : findMoved(file, reader, shipped);
      return moved.orElseGet(() -> noteLoss(own, file, latest));
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  @Override
  public void close() {
    states.close();
  }

  private FileHistory noteLoss(FileHistory history, Path file, FileGeneration generation) {
    if (!generation.isEmpty() && !generation.isCut()) {
      return history;
    }
    String effect =
        generation.isEmpty()
            ? "no history of %s is left or known, so only its bytes are used. "
            : "the start of the history of %s is gone, so less may be recovered. ";
    return events.loss().map(why -> history.withNote(effect.formatted(file) + why)).orElse(history);
  }

  /** Tries those with the same name first, and then the latest. */
  private Optional<FileHistory> findMoved(Path file, GenerationReader reader, boolean shipped)
      throws IOException {
    Long length = Files.size(file);
    String name = "/" + file.getFileName();
    List<FileState> candidates =
        states.byKey().entrySet().stream()
            .filter(state -> length.equals(state.getValue().getUnfinishedLength()))
            .filter(state -> !keysOf(host, file).contains(state.getKey()))
            .map(Map.Entry::getValue)
            .sorted(
                Comparator.comparing((FileState state) -> state.getPath().endsWith(name))
                    .thenComparing(FileState::getUpdatedAt)
                    .reversed())
            .limit(MAX_CANDIDATES)
            .toList();
    for (FileState state : candidates) {
      Optional<FileHistory> found =
          FileHistory.ofCandidate(file, state.getPath(), reader.read(keyOf(state), state), shipped);
      if (found.isPresent()) {
        return found;
      }
    }
    return Optional.empty();
  }

  private static String keyOf(FileState state) {
    return Key.target(state.getHost(), state.getPath()).toString();
  }

  /** Capture may have taken the file system for a local or for a shared one. */
  public static List<String> keysOf(String host, Path file) {
    return List.of(
        Key.target(host, file.toString()).toString(), Key.target(null, file.toString()).toString());
  }
}
