package dev.chunkwatch.formats.workers;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/**
 * The threads of one check. Jobs go out in batches, few at a time, and their results come back to
 * the caller's thread in the order they were given.
 */
public final class ChunkWorkers implements AutoCloseable {
  private static final int BATCH_JOBS = 128;
  private static final long BATCH_BYTES = 1 << 20;
  private static final int BATCHES_PER_THREAD = 8;

  private final ChunkJobRunner runner;
  private final Consumer<ChunkJob.Result> results;
  private final ExecutorService pool;
  private final int maxPending;
  private final Queue<Future<List<ChunkJob.Result>>> pending = new ArrayDeque<>();
  private List<ChunkJob> batch = new ArrayList<>();
  private long batchBytes;

  public ChunkWorkers(int threads, ChunkJobRunner runner, Consumer<ChunkJob.Result> results) {
    this.runner = runner;
    this.results = results;
    this.pool = Executors.newFixedThreadPool(threads, ChunkWorkers::daemon);
    this.maxPending = threads * BATCHES_PER_THREAD;
  }

  /** {@code bytes} is a measure of how long the job will take. */
  public void submit(ChunkJob job, long bytes) {
    batch.add(job);
    batchBytes += Math.min(bytes, BATCH_BYTES);
    if (batch.size() == BATCH_JOBS || batchBytes >= BATCH_BYTES) {
      dispatch();
      if (pending.size() > maxPending) {
        collect();
      }
    }
  }

  /** Waits for every result. */
  public void finish() {
    if (!batch.isEmpty() && pending.isEmpty()) {
      // All of a small target takes less than starting a thread.
      List<ChunkJob> jobs = batch;
      batch = new ArrayList<>();
      runner.run(jobs).forEach(results);
    } else if (!batch.isEmpty()) {
      dispatch();
    }
    while (!pending.isEmpty()) {
      collect();
    }
  }

  private void dispatch() {
    List<ChunkJob> jobs = batch;
    batch = new ArrayList<>();
    batchBytes = 0;
    pending.add(pool.submit(() -> runner.run(jobs)));
  }

  private void collect() {
    try {
      pending.remove().get().forEach(results);
    } catch (InterruptedException e) {
      throw ResourceBudget.cancelled();
    } catch (ExecutionException e) {
      throw new IllegalStateException(e.getCause());
    }
  }

  @Override
  public void close() {
    pool.shutdownNow();
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "chunkwatch-verify");
    thread.setDaemon(true);
    return thread;
  }
}
