package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.kafka.Revalidations;
import dev.chunkwatch.cli.kafka.TopicView;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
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
    VerifyTargets targets = VerifyTargets.find(paths);
    targets.requireSome(Terminal.standardError());
    List<Path> real = new ArrayList<>();
    for (Path target : targets.all()) {
      real.add(target.toRealPath());
    }
    try (Connection kafka = Connection.open()) {
      List<Key> keys = keysOf(kafka, real);
      return RecordedVerdicts.print(
          Revalidations.ask(kafka, keys, MonotonicClock.after(timeout)), json);
    }
  }

  /** The keys they were written under, which have their digests: for an array, its store's. */
  private static List<Key> keysOf(Connection kafka, List<Path> paths) throws IOException {
    String host = ProcessStat.hostName();
    Set<String> possible =
        paths.stream()
            .flatMap(path -> keysAbove(path, host))
            .map(Key::toString)
            .collect(Collectors.toSet());
    try (var files =
        new TopicView<>(kafka.cluster(), kafka.cluster().files(), possible::contains, null)) {
      files.catchUp();
      Set<String> known = new HashSet<>(files.latest().keySet());
      files
          .latest()
          .forEach(
              (key, file) -> {
                if (file.getRemoved() || file.getJob() == null) {
                  known.remove(key);
                }
              });
      return paths.stream()
          .map(
              path ->
                  keysAbove(path, host)
                      .filter(key -> known.contains(key.toString()))
                      .reduce((inner, outer) -> outer)
                      // A cluster's revalidators can reach only a shared target.
                      .orElse(Key.target(kafka.isEmbedded() ? host : null, path.toString())))
          .distinct()
          .toList();
    }
  }

  private static Stream<Key> keysAbove(Path path, String host) {
    return Stream.iterate(path, Objects::nonNull, Path::getParent)
        .flatMap(
            above ->
                Stream.of(Key.target(host, above.toString()), Key.target(null, above.toString())));
  }
}
