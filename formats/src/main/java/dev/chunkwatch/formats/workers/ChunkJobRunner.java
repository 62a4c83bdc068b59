package dev.chunkwatch.formats.workers;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs chunk jobs on any thread. A job that fails is run a second time. */
public final class ChunkJobRunner {
  /** Long enough for a writer to finish replacing a chunk. */
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

  private final ResourceBudget budget;
  private final boolean digesting;

  /** Only the first retries pause, or a target with a million bad chunks would take hours. */
  private final AtomicInteger pausesLeft = new AtomicInteger(4);

  public ChunkJobRunner(ResourceBudget budget, boolean digesting) {
    this.budget = budget;
    this.digesting = digesting;
  }

  List<ChunkJob.Result> run(List<ChunkJob> batch) {
    List<ChunkJob.Result> results = new ArrayList<>(batch.size());
    try (ResourceBudget.Turn turn = budget.takeTurn()) {
      for (ChunkJob job : batch) {
        results.add(run(job, turn));
      }
    }
    return results;
  }

  private ChunkJob.Result run(ChunkJob job, ResourceBudget.Turn turn) {
    ChunkJob.Result first = attempt(job, turn);
    Optional<Finding> failure = failure(first);
    if (failure.isEmpty()) {
      return first;
    }
    if (pausesLeft.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
      ResourceBudget.sleep(PAUSE_NANOS);
    }
    ChunkJob.Result second = attempt(job, turn);
    if (failure(second).isEmpty()) {
      second.findings().add(Finding.cleared(failure.get()));
    }
    return second;
  }

  /** The first finding that a second read might not repeat. */
  private static Optional<Finding> failure(ChunkJob.Result result) {
    for (Finding finding : result.findings()) {
      if (finding.outcome() == Outcome.DAMAGED || ReadFailures.caused(finding)) {
        return Optional.of(finding);
      }
    }
    return Optional.empty();
  }

  private ChunkJob.Result attempt(ChunkJob job, ResourceBudget.Turn turn) {
    Chunk chunk = job.chunk();
    if (job instanceof ChunkJob.Range range) {
      try {
        range.checkPlace();
      } catch (Defect e) {
        return unread(chunk, e.finding());
      }
      return check(job, chunk, range.file(), turn);
    }
    try (ByteSource file = ((ChunkJob.File) job).file().open()) {
      Chunk opened =
          new Chunk(chunk.array(), chunk.position(), chunk.region(), chunk.key(), 0, file.size());
      return check(job, opened, file, turn);
    } catch (IOException e) {
      return unread(chunk, ReadFailures.finding("the chunk", e));
    }
  }

  private ChunkJob.Result check(
      ChunkJob job, Chunk chunk, ByteSource file, ResourceBudget.Turn turn) {
    // A zip entry tests its checksum only when it is read to its end, which computing the CRC32C
    // does.
    boolean whole = digesting || file.checksummed();
    var reader = new BudgetedReader(file, chunk.offset(), chunk.length(), budget, turn, whole);
    List<Finding> findings = new ArrayList<>(0);
    try {
      long vouched = decode(job, reader, findings);
      OptionalInt digest = whole ? OptionalInt.of(reader.finishDigest()) : OptionalInt.empty();
      if (file.checksummed() && findings.isEmpty()) {
        vouched = chunk.length();
      }
      long read = reader.bytesRead();
      return new ChunkJob.Result(chunk, findings, read, Math.min(vouched, read), digest);
    } catch (IOException e) {
      findings.add(ReadFailures.finding("the chunk", e));
      return new ChunkJob.Result(chunk, findings, 0, 0, OptionalInt.empty());
    }
  }

  private static long decode(ChunkJob job, BudgetedReader reader, List<Finding> findings)
      throws IOException {
    try {
      job.check().checkSize(reader.size());
      return job.check().check(reader, findings::add);
    } catch (Defect e) {
      findings.add(e.finding());
    } catch (CancellationException e) {
      throw e;
    } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
      findings.add(InternalErrors.finding(e));
    }
    return 0;
  }

  private static ChunkJob.Result unread(Chunk chunk, Finding why) {
    return new ChunkJob.Result(chunk, new ArrayList<>(List.of(why)), 0, 0, OptionalInt.empty());
  }
}
