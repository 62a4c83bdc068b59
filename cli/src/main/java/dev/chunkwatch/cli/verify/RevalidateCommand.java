package dev.chunkwatch.cli.verify;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.queries.files.FileQueries;
import dev.chunkwatch.queries.status.GateOutcome;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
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
    for (Path target : targets.localPaths()) {
      real.add(target.toRealPath());
    }
    try (Connection kafka = Connection.open()) {
      FileQueries files = new FileQueries(kafka.records());
      // A cluster's revalidators can reach only a shared target.
      List<Key> keys = files.keysOf(real, ProcessStat.hostName(), kafka.isEmbedded());
      List<FileState> checked = files.revalidate(keys, MonotonicClock.after(timeout));
      RecordedVerdicts.print(checked, json);
      warnOfLostDigests(checked, kafka.records().history());
      return GateOutcome.of(checked).exitStatus();
    }
  }

  private static void warnOfLostDigests(List<FileState> checked, HistoryLedger history) {
    long unknown =
        checked.stream().filter(file -> file.getVerdict() != null && file.getJob() == null).count();
    if (unknown > 0) {
      String effect =
          "no digests are left or known for %s, so only the bytes were checked. "
              .formatted(Units.count(unknown, "target"));
      history.loss(HistoryLedger.Kind.STATE).ifPresent(why -> Terminal.say(effect + why));
    }
  }
}
