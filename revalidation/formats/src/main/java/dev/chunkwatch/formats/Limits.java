package dev.chunkwatch.formats;

/**
 * What all the concurrent checks of one {@link Verifier} may use between them.
 *
 * @param threads how many chunks are read or decoded at once
 * @param memoryBytes for stored and decoded chunks; one that needs more is unverified
 * @param bytesPerSecond the read rate; 0 for no limit
 */
public record Limits(int threads, long memoryBytes, long bytesPerSecond) {
  private static final int MOST_THREADS = 16;
  private static final long HEAP_PER_THREAD = 32 << 20;

  public Limits {
    if (threads < 1 || memoryBytes < 1 << 20 || bytesPerSecond < 0) {
      throw new IllegalArgumentException(
          "a check needs a thread, 1 MiB of memory and a read rate that is not negative");
    }
  }

  /** A thread per core as far as the heap allows, most of the heap, and no read-rate limit. */
  public static Limits ofThisMachine() {
    Runtime runtime = Runtime.getRuntime();
    long heap = runtime.maxMemory();
    long threads = Math.min(runtime.availableProcessors(), heap / HEAP_PER_THREAD);
    return new Limits((int) Math.max(1, Math.min(threads, MOST_THREADS)), heap / 8 * 5, 0);
  }

  public Limits withThreads(int count) {
    return new Limits(count, memoryBytes, bytesPerSecond);
  }

  public Limits withMemory(long bytes) {
    return new Limits(threads, bytes, bytesPerSecond);
  }

  public Limits withReadRate(long rate) {
    return new Limits(threads, memoryBytes, rate);
  }
}
