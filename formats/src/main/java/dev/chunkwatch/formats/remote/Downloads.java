package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** What all remote targets of a command share: connections, threads and fetched bytes. */
final class Downloads {
  private final HttpClient http;
  private final ExecutorService threads;
  private final BlockCache blocks;
  private final WholeCopies copies = new WholeCopies();

  Downloads(HttpClient http) {
    this.http = http;
    int count = HttpClient.CONNECTIONS;
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            count, count, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Downloads::daemon);
    pool.allowCoreThreadTimeOut(true);
    threads = pool;
    blocks = new BlockCache(this::start, Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 8));
  }

  HttpClient http() {
    return http;
  }

  BlockCache blocks() {
    return blocks;
  }

  WholeCopies copies() {
    return copies;
  }

  void start(FutureTask<?> task) {
    try {
      threads.execute(task);
    } catch (OutOfMemoryError e) {
      // No more threads are allowed. Whoever awaits the task runs it.
    }
  }

  /** Runs the task here, unless a thread has begun it. */
  static <T> T await(FutureTask<T> task) throws IOException {
    task.run();
    try {
      return task.get();
    } catch (InterruptedException e) {
      throw interrupted();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw new IOException("the download failed: " + e.getCause(), e);
    }
  }

  static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("the request was interrupted");
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "chunkwatch-download");
    thread.setDaemon(true);
    return thread;
  }
}
