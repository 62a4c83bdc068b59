package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.PiecewiseCheck;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.check.ValueSink;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.SourceOpener;
import dev.chunkwatch.formats.workers.ChunkJob;
import dev.chunkwatch.formats.workers.ChunkJobRunner;
import dev.chunkwatch.formats.workers.ChunkWorkers;
import dev.chunkwatch.formats.workers.InternalErrors;
import dev.chunkwatch.formats.workers.MeteredSource;
import dev.chunkwatch.formats.workers.ResourceBudget;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.LongPredicate;

/**
 * One walk over one target. It hands the checker's chunks to the workers, and all findings to the
 * report builder.
 */
final class TargetInspection implements StoreInspection {
  /** Runs a checker over the target, and returns the target's format. */
  interface Walk {
    Format over(TargetInspection inspection) throws IOException;
  }

  private final VerifyOptions options;

  private final LongPredicate selection;
  private final VerifyReportBuilder results;
  private final ChunkWorkers workers;
  private final List<Closeable> opened = new ArrayList<>();

  TargetInspection(
      ResourceBudget budget,
      VerifyOptions options,
      LongPredicate selection,
      VerifyReportBuilder results) {
    this.options = options;

    this.selection = selection;
    this.results = results;
    ChunkJobRunner runner = new ChunkJobRunner(budget, options.listener() != null);
    this.workers = new ChunkWorkers(budget.threads(), runner, results::checked);
  }

  /** Walks, waits for every chunk and closes every file. */
  Format run(Walk walk) throws InterruptedException {
    try (workers) {
      Format format = Format.UNKNOWN;
      try {
        format = walk.over(this);
      } catch (IOException e) {
        report(ReadFailures.finding("the target", e));
      } catch (UncheckedIOException e) {
        report(ReadFailures.finding("the target", Objects.requireNonNull(e.getCause())));
      } catch (RuntimeException | LinkageError | OutOfMemoryError | StackOverflowError e) {
        report(InternalErrors.finding(e));
      }
      workers.finish();
      stopIfEnded();
      results.addGaps();
      return format;
    } catch (CancellationException e) {
      results.rethrowCallerFailure();
      Thread.interrupted();
      throw new InterruptedException("the check was interrupted");
    } finally {
      closeOpened();
    }
  }

  @Override
  public ByteSource open(Location file) throws IOException {
    ByteSource source = open(file::open);
    closeAtEnd(source);
    return source;
  }

  @Override
  public synchronized void closeAtEnd(Closeable resource) {
    opened.add(resource);
  }

  @Override
  public ByteSource open(SourceOpener file) throws IOException {
    ResourceBudget.stopIfCancelled();
    return new MeteredSource(file.open(), options.onRead());
  }

  @Override
  public void foundArray() {
    results.foundArray();
  }

  @Override
  public void foundCoordinate(String array) {
    results.notifyListener(listener -> listener.coordinate(array));
  }

  @Override
  public ValueSink watch(Field field) {
    boolean decodesAll =
        selection.equals(ChunkSampler.ALL) && !(options.depth() instanceof Depth.DigestsOnly);
    return decodesAll ? results.gaps().watch(field) : ValueSink.NONE;
  }

  @Override
  public void foundTables() {
    results.gaps().foundTables();
  }

  @Override
  public void foundGrid(String array, List<Long> counts) {
    results.notifyListener(listener -> listener.grid(array, counts));
  }

  @Override
  public void listedGrid(String array) {
    results.notifyListener(listener -> listener.listed(array));
  }

  @Override
  public boolean wasFinishedAt(long length) {
    ChunkListener listener = options.listener();
    return listener != null && listener.wasFinishedAt(length);
  }

  @Override
  public void foundDocument(String key, byte[] content) {
    results.document(key, content);
  }

  @Override
  public void report(Finding finding) {
    stopIfEnded();
    results.add(finding);
  }

  @Override
  public void absent(Finding run) {
    stopIfEnded();
    results.addAbsent(run);
  }

  @Override
  public void check(Chunk chunk, ByteSource source, ChunkCheck check) {
    long weight = Math.max(chunk.length(), check.workingBytes());
    offer(new ChunkJob.Range(chunk, source, PiecewiseCheck.whole(check)), weight);
  }

  @Override
  public void read(Chunk chunk, ByteSource source) {
    read(chunk, source, PiecewiseCheck.plain());
  }

  @Override
  public void read(Chunk chunk, ByteSource source, PiecewiseCheck reading) {
    offer(new ChunkJob.Range(chunk, source, reading), chunk.length());
  }

  @Override
  public void check(Chunk chunk, SourceOpener file, PiecewiseCheck check) {
    offer(new ChunkJob.File(chunk, () -> open(file), check), chunk.length(), file::expect);
  }

  private void offer(ChunkJob.Range job, long weight) {
    offer(job, weight, () -> job.file().expect(job.chunk().offset(), job.chunk().length()));
  }

  /** {@code expect} tells the storage that the chunk will be read. */
  private void offer(ChunkJob job, long weight, Runnable expect) {
    stopIfEnded();
    Chunk chunk = job.chunk();
    if (selection.test(chunk.length())) {
      expect.run();
      workers.submit(options.depth() instanceof Depth.DigestsOnly ? job.plain() : job, weight);
      return;
    }
    results.skipped(chunk);
    try {
      job.checkPlace();
      job.check().checkSize(chunk.length());
    } catch (Defect e) {
      results.add(chunk, e.finding());
    }
  }

  private void stopIfEnded() {
    results.rethrowCallerFailure();
    ResourceBudget.stopIfCancelled();
  }

  private void closeOpened() {
    for (Closeable resource : opened) {
      try {
        resource.close();
      } catch (IOException e) {
        // Nothing was written, so a failed close loses nothing.
      }
    }
  }
}
