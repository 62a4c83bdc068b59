package dev.chunkwatch.cli.doctor;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.jobs.LocalHost;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.queries.status.CaptureCoverage;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Runs a real launch line as a throw-away job, and reports how much of it was watched. */
final class LaunchCheck {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private static final String FOR_UNSEEN_RANKS =
      "Have the launcher pass the environment on (srun --export=ALL), link the program"
          + " dynamically, install Chunkwatch at the same path on every host, and for several"
          + " hosts use --record DIR or CHUNKWATCH_KAFKA_CONFIG.";

  private final String job = "doctor-" + UUID.randomUUID().toString().substring(0, 8);
  private final List<String> command;
  private final @Nullable Path recordingFolder;

  LaunchCheck(List<String> command, @Nullable Path sharedFolder) {
    this.command = command;
    // A folder of its own, so that no other job's recording is ingested with it.
    recordingFolder = sharedFolder == null ? null : sharedFolder.toAbsolutePath().resolve(job);
  }

  Diagnosis call() throws IOException, InterruptedException {
    try (Connection kafka = Connection.open()) {
      List<String> run = new ArrayList<>(List.of("run", "--job", job, "--wait", "60s"));
      run.addAll(
          recordingFolder == null
              ? List.of("--")
              : List.of("--record", recordingFolder.toString(), "--"));
      run.addAll(command);
      int status = chunkwatch(run);
      if (recordingFolder != null && Files.exists(recordingFolder)) {
        if (chunkwatch(List.of("ingest", recordingFolder.toString())) != 0) {
          return Diagnosis.failed(
              "the launch is recorded in " + recordingFolder + ", which ingest could not ship");
        }
        NodeChecks.deleteTree(recordingFolder);
      }
      return diagnose(
          CaptureCoverage.of(kafka.records(), new LocalHost(), job, MonotonicClock.after(TIMEOUT)),
          status);
    }
  }

  /** Runs a command with its output on standard error, to keep standard output for the checks. */
  private static int chunkwatch(List<String> arguments) throws IOException, InterruptedException {
    ProcessBuilder process =
        new ProcessBuilder("sh", "-c", "exec \"$0\" \"$@\" >&2", Environment.launcher());
    process.command().addAll(arguments);
    return process.inheritIO().start().waitFor();
  }

  private Diagnosis diagnose(Optional<CaptureCoverage> seen, int status) {
    if (seen.isEmpty()) {
      return Diagnosis.failed(
          "nothing came of the launch; run has said why on standard error, and what to do");
    }
    CaptureCoverage coverage = seen.get();
    if (!coverage.gaps().isEmpty()) {
      return Diagnosis.failed(
          coverage.gaps().stream().map(LaunchCheck::causeAndAdvice).sorted().collect(joining(" ")));
    }
    if (status != 0) {
      return Diagnosis.failed(
          "%s exited with %d; try a launch that succeeds".formatted(command.get(0), status));
    }
    if (!coverage.exclusions().isEmpty()) {
      return Diagnosis.warning(
          coverage.exclusions().stream().map(Alert::getSummary).sorted().collect(joining(" ")));
    }
    int ranks = coverage.launches().stream().mapToInt(JobLaunch::getRanks).sum();
    int watched = coverage.launches().stream().mapToInt(JobLaunch::getWatched).sum();
    return Diagnosis.ok(
        "%s, and saw %s, as job %s"
            .formatted(
                ranks == 0
                    ? "watched the command, which started no ranks that are known"
                    : "watched %d of %s".formatted(watched, Units.count(ranks, "rank")),
                Units.count(coverage.targets(), "target"),
                job));
  }

  /** The alert about missing ranks advises running doctor, so this gives fuller advice for it. */
  private static String causeAndAdvice(Alert gap) {
    JsonNode evidence = AlertJson.evidence(gap);
    return "%s. %s"
        .formatted(
            evidence.path("cause").asText(),
            evidence.has("launch") ? FOR_UNSEEN_RANKS : gap.getAdvice());
  }
}
