package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.queries.status.Caller;
import dev.chunkwatch.queries.status.JobLookup;
import dev.chunkwatch.schemas.JobQuery;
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

  /** Looks for the job that this process means by a name. */
  public JobLookup lookup(String name) {
    return new JobLookup(query(name), Caller.ofThisProcess());
  }
}
