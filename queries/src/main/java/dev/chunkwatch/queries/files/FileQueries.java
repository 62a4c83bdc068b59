package dev.chunkwatch.queries.files;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.kafka.TopicView;
import dev.chunkwatch.schemas.Key;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/** Asks for fresh verdicts. */
public final class FileQueries {
  private FileQueries() {}

  /** Each target's state with its new verdict, or with none if the deadline came first. */
  public static List<FileState> ask(Connection kafka, List<Key> targets, Instant deadline)
      throws InterruptedException {
    Revalidate question = new Revalidate(UUID.randomUUID().toString());
    Map<Key, Revalidate> questions = new LinkedHashMap<>();
    targets.forEach(target -> questions.put(target, question));
    Set<String> keys = targets.stream().map(Key::toString).collect(Collectors.toSet());
    try (var files =
        new TopicView<>(kafka.cluster(), kafka.cluster().files(), keys::contains, null)) {
      files.keepOnly(file -> file.getAnswers().contains(question.getId()));
      // A writer may move the state on before the last of the others is answered.
      Map<Key, FileState> answered = new HashMap<>();
      files.onEach(file -> answered.put(Key.target(file.getHost(), file.getPath()), file));
      kafka.append(questions);
      files.await(() -> answered.size() == keys.size(), deadline);
      return targets.stream().map(key -> answered.getOrDefault(key, unanswered(key))).toList();
    }
  }

  private static FileState unanswered(Key key) {
    return new FileState(
        key.path(), key.host(), null, 0, false, 0L, 0L, null, List.of(), Instant.now(), null);
  }
}
