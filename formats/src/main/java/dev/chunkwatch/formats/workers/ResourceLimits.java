package dev.chunkwatch.formats.workers;

/**
 * What all the concurrent checks of one {@link Verifier} may use between them.
 *
 * @param threads how many chunks are read or decoded at once
 * @param memoryBytes for stored and decoded chunks; one that needs more is unverified
 */
public record ResourceLimits(int threads, long memoryBytes) {
  private static final int MAX_THREADS = 16;
  private static final long HEAP_PER_THREAD = 32 << 20;

  public ResourceLimits {
    if (threads < 1 || memoryBytes < 1 << 20) {
      throw new IllegalArgumentException("a check needs a thread and 1 MiB of memory");
    }
  }

  /** A thread per core as far as the heap allows, and most of the heap. */
  public static ResourceLimits ofThisMachine() {
    Runtime runtime = Runtime.getRuntime();
    long heap = runtime.maxMemory();
    long threads = Math.min(runtime.availableProcessors(), heap / HEAP_PER_THREAD);
    return new ResourceLimits((int) Math.max(1, Math.min(threads, MAX_THREADS)), heap / 8 * 5);
  }

  public ResourceLimits withThreads(int count) {
    return new ResourceLimits(count, memoryBytes);
  }
}
