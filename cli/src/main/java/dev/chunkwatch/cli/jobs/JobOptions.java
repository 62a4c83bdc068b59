package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.Caller;
import dev.chunkwatch.queries.status.JobLookup;
import dev.chunkwatch.queries.status.JobSearch;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that choose among jobs of one name. */
public final class JobOptions {
  @Option(
      names = "--user",
      paramLabel = "USER",
      description = "Whose job it is (default: yours, or else the only one of that name).")
  private @Nullable String user;

  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      description = "Its Slurm cluster, or - for none (default: the one that you are in).")
  private @Nullable String cluster;

  public JobQuery query(@Nullable String name) {
    return new JobQuery(name, user, cluster);
  }

  /** Looks for the job that this process means by a name or a scheduler's id. */
  public JobLookup lookup(RecordSource records, String nameOrId) {
    return new JobLookup(resolve(records, query(nameOrId)), Caller.ofThisProcess());
  }

  /** Replaces a scheduler's id by the job that ran under it, and says so. */
  static JobQuery resolve(RecordSource records, JobQuery asked) {
    if (asked.name() == null) {
      return asked;
    }
    Optional<JobId> found =
        new JobSearch(records, new JobLookup(asked, Caller.ofThisProcess())).bySchedulerId();
    found.ifPresent(
        job ->
            Terminal.say(
                "%s belongs to job %s, which is shown whole".formatted(asked.name(), job.name())));
    return found.map(JobQuery::of).orElse(asked);
  }

  /** Looks for the job that this process means by a name. */
  public JobLookup lookup(String name) {
    return new JobLookup(query(name), Caller.ofThisProcess());
  }
}
