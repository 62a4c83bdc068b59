package dev.chunkwatch.cli.verify;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.kafka.TopicView;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.schemas.Codec;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Has the revalidator check targets again. */
@Command(
    name = "revalidate",
    description = {
      "Has the revalidator check targets again, and waits for the verdicts.",
      "Unlike verify, it also compares what is stored with the digests taken when it was written."
          + " The exit status is as for verify."
    },
    sortOptions = false)
public final class RevalidateCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "PATH",
      arity = "1..*",
      description = "A file, a store, or a folder to search for them.")
  private List<Path> paths;

  @Option(names = "--json", description = "Print a line of JSON per target.")
  private boolean json;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      converter = DurationOption.class,
      defaultValue = "1h",
      description = "How long to wait (default: ${DEFAULT-VALUE}).")
  private Duration timeout;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Targets targets = Targets.find(paths);
    targets.requireSome(Terminal.standardError());
    String host = ProcessStat.hostName();
    Set<String> real = new LinkedHashSet<>();
    Set<String> keys = new HashSet<>();
    for (Path target : targets.all()) {
      String path = target.toRealPath().toString();
      real.add(path);
      keys.addAll(List.of(Key.target(null, path).toString(), Key.target(host, path).toString()));
    }
    try (Connection kafka = Connection.open();
        var files =
            new TopicView<>(
                kafka.destination(), kafka.topics().files(), Codec.FILES, keys::contains, null)) {
      files.catchUp();
      Revalidate question = new Revalidate(UUID.randomUUID().toString());
      Map<Key, Revalidate> questions = new LinkedHashMap<>();
      real.forEach(
          path -> questions.put(keyOf(path, host, files.latest(), kafka.isEmbedded()), question));
      Map<String, FileState> answers = new HashMap<>();
      files.onEach(
          file -> {
            if (file.getAnswers().contains(question.getId())) {
              answers.put(file.getPath(), file);
            }
          });
      kafka.append(questions);
      files.await(() -> answers.size() == real.size(), Instant.now().plus(timeout));
      return RecordedVerdicts.print(
          real.stream().map(path -> answers.getOrDefault(path, unanswered(path))).toList(), json);
    }
  }

  /** The key it was written under. A cluster's revalidators can reach only a shared target. */
  private static Key keyOf(
      String path, String host, Map<String, FileState> known, boolean embedded) {
    return Stream.of(Key.target(host, path), Key.target(null, path))
        .filter(key -> known.containsKey(key.toString()))
        .max(
            Comparator.comparing(
                key -> Objects.requireNonNull(known.get(key.toString())).getUpdatedAt()))
        .orElse(Key.target(embedded ? host : null, path));
  }

  private static FileState unanswered(String path) {
    return new FileState(path, null, null, 0, false, 0L, 0L, null, List.of(), Instant.now());
  }
}
