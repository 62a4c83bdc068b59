package dev.chunkwatch.formats.workers;

import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Hands out the threads and the memory of the {@link ResourceLimits}, first come first served.
 * Waiting ends in a {@link CancellationException} when the thread is interrupted.
 */
public final class ResourceBudget {
  private static final int KIB = 1024;

  /** Each thread may take so much unasked, or all would meet at one counter for each tiny chunk. */
  private static final int MAX_UNCOUNTED_BYTES = 32 * KIB;

  private final ResourceLimits limits;
  private final Semaphore turns;
  private final Semaphore memoryKib;
  private final long memoryBytes;

  public ResourceBudget(ResourceLimits limits) {
    this.limits = limits;
    int kib = (int) Math.min(limits.memoryBytes() / KIB, Integer.MAX_VALUE);
    this.turns = new Semaphore(limits.threads(), true);
    this.memoryKib = new Semaphore(kib, true);
    this.memoryBytes = (long) kib * KIB;
  }

  public int threads() {
    return limits.threads();
  }

  long memoryBytes() {
    return memoryBytes;
  }

  /** Waits until fewer than the permitted threads are at work. */
  Turn takeTurn() {
    return new Turn();
  }

  /** Waits for memory. Only the holder of a turn may, and it keeps that turn until it frees it. */
  void reserve(long bytes) {
    if (bytes > MAX_UNCOUNTED_BYTES) {
      acquire(memoryKib, kib(bytes));
    }
  }

  void free(long bytes) {
    if (bytes > MAX_UNCOUNTED_BYTES) {
      memoryKib.release(kib(bytes));
    }
  }

  public static void sleep(long nanos) {
    try {
      TimeUnit.NANOSECONDS.sleep(nanos);
    } catch (InterruptedException e) {
      throw cancelled();
    }
  }

  /** The interrupt stays set, so a checker that swallows this is stopped again at its next step. */
  static CancellationException cancelled() {
    Thread.currentThread().interrupt();
    return new CancellationException("the check was interrupted");
  }

  public static void stopIfCancelled() {
    if (Thread.currentThread().isInterrupted()) {
      throw cancelled();
    }
  }

  private static int kib(long bytes) {
    return (int) (bytes / KIB);
  }

  private static void acquire(Semaphore semaphore, int permits) {
    try {
      semaphore.acquire(permits);
    } catch (InterruptedException e) {
      throw cancelled();
    }
  }

  /** Permission for one thread to read and decode. */
  final class Turn implements AutoCloseable {
    private boolean held;

    private Turn() {
      take();
    }

    /** Lets any waiting threads go first, so that a long check does not hold up a short one. */
    void letOthersRun() {
      if (turns.hasQueuedThreads()) {
        close();
        take();
      }
    }

    private void take() {
      acquire(turns, 1);
      held = true;
    }

    @Override
    public void close() {
      if (held) {
        held = false;
        turns.release();
      }
    }
  }
}
