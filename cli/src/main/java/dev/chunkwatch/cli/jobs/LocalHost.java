package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.queries.status.CallerHost;
import dev.chunkwatch.queries.status.FileCount;
import dev.chunkwatch.revalidator.census.CensusTaker;
import dev.chunkwatch.revalidator.suspension.SchedulerClient;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What this host knows of jobs: its spool, its files and its scheduler's commands. */
public final class LocalHost implements CallerHost {
  private final SchedulerClient scheduler = new SchedulerClient();
  private final Spool spool;

  public LocalHost() throws IOException {
    spool = Environment.spool();
  }

  @Override
  public boolean awaitShipping(Instant deadline) throws IOException, InterruptedException {
    return SpoolShipping.await(spool, deadline);
  }

  @Override
  public boolean hasJournals() throws IOException {
    return SpoolShipping.hasJournals(spool);
  }

  @Override
  public Path spoolFolder() {
    return spool.whole().folder();
  }

  @Override
  public int openRuns(String job) {
    return SpoolShipping.openRuns(spool, job);
  }

  @Override
  public Set<String> unwatchedReasons(String job) throws IOException {
    return UnwatchedRuns.reasons(job);
  }

  @Override
  public FileCount count(Expectation files) throws InterruptedException {
    try {
      Set<String> paths = CensusTaker.findHere(files.getGlob());
      return new FileCount(
          files.getGlob(),
          files.getCount(),
          paths.size(),
          CensusTaker.gaps(paths),
          paths::contains);
    } catch (IOException | DirectoryIteratorException | IllegalArgumentException e) {
      String why = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      throw new Refusal("--expect cannot count %s: %s".formatted(files.getGlob(), why), e);
    }
  }

  /** Uses a new client each time, because a client caches its answers for a few seconds. */
  @Override
  public Optional<Boolean> haveLeftTheQueue(List<String> arrays) throws InterruptedException {
    return new SchedulerClient().haveLeftTheQueue(arrays);
  }

  @Override
  public boolean deniesArray(String schedulerJob) throws InterruptedException {
    return scheduler.deniesArray(schedulerJob);
  }

  @Override
  public Suspension suspension(String schedulerJob, @Nullable String cluster)
      throws InterruptedException {
    return scheduler.ask(schedulerJob, cluster);
  }
}
