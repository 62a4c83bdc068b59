package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.queries.alerts.AlertFilter;
import dev.chunkwatch.schemas.JobQuery;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that select alerts. */
final class AlertFilterOptions {
  @Option(
      names = "--job",
      paramLabel = "NAME",
      description = "Only this job's, by its name or the scheduler's id.")
  private @Nullable String job;

  @Option(
      names = "--user",
      paramLabel = "USER",
      description = "Only this user's. It also chooses among jobs of one name.")
  private @Nullable String user;

  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      description = "Only those of this Slurm cluster, or - for none.")
  private @Nullable String cluster;

  @Option(
      names = "--incident",
      paramLabel = "ID",
      description = "Only this incident's, and each of them.")
  private @Nullable String incident;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "Only those that fired since a date, a time, or an age such as 2h.")
  private @Nullable String since;

  @Option(names = "--state", paramLabel = "STATE", description = "firing or resolved.")
  private @Nullable String state;

  @Option(names = "--severity", paramLabel = "LEVEL", description = "info, warning or critical.")
  private @Nullable String severity;

  @Option(
      names = "--path",
      paramLabel = "PATH",
      description = "Only those about this target, or about the targets in this folder.")
  private @Nullable Path path;

  @Option(names = "--kind", paramLabel = "KIND", description = "Such as missing-close.")
  private @Nullable String kind;

  JobQuery job() {
    return new JobQuery(job, user, cluster);
  }

  boolean namesIncident() {
    return incident != null;
  }

  /** Refuses wrong values, before anything is started to answer. */
  void check() throws IOException {
    filter(job());
  }

  /** The filter that the flags give, with these jobs in place of {@link #job}. */
  AlertFilter filter(JobQuery jobs) throws IOException {
    Map<String, String> given = new HashMap<>(jobs.qualifiers());
    given.compute("job", (name, none) -> jobs.name());
    given.compute("incident", (name, none) -> incident);
    given.compute("since", (name, none) -> since);
    given.compute("state", (name, none) -> state);
    given.compute("severity", (name, none) -> severity);
    given.compute("kind", (name, none) -> kind);
    if (path != null) {
      given.put("path", CapturedPath.of(path).toString());
    }
    try {
      return new AlertFilter(given, "--", Clock.system(ZoneId.systemDefault()));
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
  }
}
