package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Opener;
import dev.chunkwatch.formats.check.PiecewiseCheck;
import dev.chunkwatch.formats.check.Source;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.io.ReadFailures;
import dev.chunkwatch.formats.io.Roots;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.LongPredicate;

/** One walk over one target: what a checker finds goes to the workers, and on to the ledger. */
final class TargetInspection implements StoreInspection {
  /** A checker's walk, which tells the format. */
  interface Walk {
    Format over(TargetInspection inspection) throws IOException;
  }

  private final Options options;
  private final Roots roots;
  private final LongPredicate selection;
  private final Ledger ledger;
  private final Workers workers;
  private final List<Closeable> opened = new ArrayList<>();

  TargetInspection(
      Budget budget, Options options, Roots roots, LongPredicate selection, Ledger ledger) {
    this.options = options;
    this.roots = roots;
    this.selection = selection;
    this.ledger = ledger;
    JobRunner runner = new JobRunner(budget, options.listener() != null);
    this.workers = new Workers(budget.threads(), runner, ledger::checked);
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
        report(Faults.finding(e));
      }
      workers.finish();
      stopIfEnded();
      return format;
    } catch (CancellationException e) {
      ledger.rethrowCallerFailure();
      Thread.interrupted();
      throw new InterruptedException("the check was interrupted");
    } finally {
      closeOpened();
    }
  }

  @Override
  public Source open(Path file) throws IOException {
    Source source = open(() -> roots.open(file));
    closeAtEnd(source);
    return source;
  }

  @Override
  public synchronized void closeAtEnd(Closeable resource) {
    opened.add(resource);
  }

  @Override
  public Source open(Opener file) throws IOException {
    Budget.stopIfCancelled();
    return new MeteredSource(file.open(), options.onRead());
  }

  @Override
  public void foundArray() {
    ledger.foundArray();
  }

  @Override
  public void foundCoordinate(String array) {
    ledger.tellListener(told -> told.coordinate(array));
  }

  @Override
  public void foundGrid(String array, List<Long> counts) {
    ledger.tellListener(told -> told.grid(array, counts));
  }

  @Override
  public void listedGrid(String array) {
    ledger.tellListener(told -> told.listed(array));
  }

  @Override
  public boolean wasFinishedAt(long length) {
    ChunkListener listener = options.listener();
    return listener != null && listener.wasFinishedAt(length);
  }

  @Override
  public void foundDocument(String key, byte[] content) {
    ledger.document(key, content);
  }

  @Override
  public void report(Finding finding) {
    stopIfEnded();
    ledger.add(finding);
  }

  @Override
  public void absent(Finding run) {
    stopIfEnded();
    ledger.addAbsent(run);
  }

  @Override
  public void check(Chunk chunk, Source source, ChunkCheck check) {
    long weight = Math.max(chunk.length(), check.workingBytes());
    offer(new Job.Range(chunk, source, PiecewiseCheck.whole(check)), weight);
  }

  @Override
  public void read(Chunk chunk, Source source) {
    offer(new Job.Range(chunk, source, PiecewiseCheck.plain()), chunk.length());
  }

  @Override
  public void check(Chunk chunk, Opener file, PiecewiseCheck check) {
    offer(new Job.File(chunk, () -> open(file), check), chunk.length());
  }

  private void offer(Job job, long weight) {
    stopIfEnded();
    Chunk chunk = job.chunk();
    if (selection.test(chunk.length())) {
      workers.submit(options.depth() instanceof Depth.DigestsOnly ? job.plain() : job, weight);
      return;
    }
    ledger.skipped(chunk);
    try {
      job.checkPlace();
      job.check().checkSize(chunk.length());
    } catch (Defect e) {
      ledger.add(chunk, e.finding());
    }
  }

  private void stopIfEnded() {
    ledger.rethrowCallerFailure();
    Budget.stopIfCancelled();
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
