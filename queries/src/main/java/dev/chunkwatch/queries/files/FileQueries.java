package dev.chunkwatch.queries.files;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the key that a path was written under, and gets new verdicts. */
public record FileQueries(RecordSource source) {
  /**
   * The keys that have these paths' digests. For an array that is the key of its store.
   *
   * @param host the caller's
   * @param presumeLocal whether a path that no job has written is taken to be on that host's disks
   */
  public List<Key> keysOf(List<Path> paths, String host, boolean presumeLocal) {
    List<String> possible =
        paths.stream().flatMap(path -> keysAbove(path, host)).map(Key::toString).toList();
    try (var written =
        new LatestRecords<>(
            source,
            RecordQuery.of(RecordType.FILES, possible),
            file -> file.getRemoved() || file.getJob() == null ? null : file)) {
      return paths.stream()
          .map(
              path ->
                  keysAbove(path, host)
                      .filter(key -> written.byKey().containsKey(key.toString()))
                      .reduce((inner, outer) -> outer)
                      .orElse(Key.target(presumeLocal ? host : null, path.toString())))
          .distinct()
          .toList();
    }
  }

  /**
   * Asks for a new verdict, and returns the id that the target's state will list in its answers.
   */
  public String requestVerdict(String key) throws InterruptedException {
    Revalidate request = newRequest();
    source.append(List.of(Map.entry(key, request)));
    return request.getId();
  }

  /** Each target's state with a new verdict, or with none if the deadline came first. */
  public List<FileState> revalidate(List<Key> targets, Instant deadline)
      throws InterruptedException {
    Revalidate request = newRequest();
    List<String> keys = targets.stream().map(Key::toString).distinct().toList();
    try (var files =
        new LatestRecords<>(
            source, RecordQuery.of(RecordType.FILES, keys), file -> answerTo(request, file))) {
      // A writer may change one target's state again before the last of the others is answered.
      Map<String, FileState> answered = new HashMap<>();
      files.onChange(answered::put);
      source.append(keys.stream().map(key -> Map.entry(key, request)).toList());
      files.await(() -> answered.size() == keys.size(), deadline);
      return targets.stream()
          .map(key -> answered.getOrDefault(key.toString(), unanswered(key)))
          .toList();
    }
  }

  private static @Nullable FileState answerTo(Revalidate request, FileState file) {
    if (!file.getAnswers().contains(Verdicts.refusalOf(request.getId()))) {
      return file.getAnswers().contains(request.getId()) ? file : null;
    }
    String why = "It was not checked: some or all of it could not be read with your rights.";
    var finding =
        new Finding(FindingKind.UNREADABLE.word(), Outcome.UNVERIFIED, null, null, null, why);
    Verdict refusal =
        Verdict.newBuilder()
            .setRequest(request.getId())
            .setPath(file.getPath())
            .setFormat("unknown")
            .setOutcome(Outcome.UNVERIFIED)
            .setExplanation(why)
            .setFindings(List.of(finding))
            .setCheckedAt(file.getUpdatedAt())
            .build();
    return FileState.newBuilder(file).setVerdict(refusal).build();
  }

  private static Revalidate newRequest() {
    return new Revalidate(UUID.randomUUID().toString(), null, null);
  }

  private static Stream<Key> keysAbove(Path path, String host) {
    return Stream.iterate(path, Objects::nonNull, Path::getParent)
        .flatMap(
            above ->
                Stream.of(Key.target(host, above.toString()), Key.target(null, above.toString())));
  }

  private static FileState unanswered(Key key) {
    return new FileState(
        key.path(),
        key.host(),
        null,
        0,
        false,
        0L,
        0L,
        null,
        List.of(),
        Instant.now(),
        null,
        List.of(),
        null,
        null,
        null,
        0L,
        null);
  }
}
