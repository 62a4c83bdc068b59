package dev.chunkwatch.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes a journal from Java. An entry that finds no room is dropped and counted. */
public final class JournalWriter {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, LITTLE_ENDIAN);
  private static final long RETRY_NANOS = 10_000_000;
  private static final long TIMEOUT_MILLIS = 500;

  private final Spool spool;
  private final JournalName name;
  private final ByteBuffer encoded = ByteBuffer.allocate(1 << 16).order(LITTLE_ENDIAN);
  private ByteBuffer segment;
  private int number;
  private long dropped;
  private Executor background = Runnable::run;
  private @Nullable CompletableFuture<ByteBuffer> nextSegment;
  private long retryAt = System.nanoTime();
  private long quietUntil = retryAt;
  private CompletableFuture<?> ringing = CompletableFuture.completedFuture(null);

  /** Makes a journal that begins with {@code started}. */
  public JournalWriter(Spool spool, String run, Entry.Started started) throws IOException {
    this.spool = spool;
    name =
        new JournalName(
            run, started.pid(), Long.toHexString(ThreadLocalRandom.current().nextLong()));
    segment = allocate(0);
    append(started);
  }

  /** Makes a journal for this process. */
  public static JournalWriter forThisProcess(
      Spool spool, String program, Map<String, String> environment) throws IOException {
    Map<String, String> own = JobVariables.own(environment);
    String run = own.getOrDefault("CHUNKWATCH_RUN", "");
    if (run.isEmpty()) {
      own.putIfAbsent("CHUNKWATCH_CLUSTER", own.getOrDefault("SLURM_CLUSTER_NAME", "-"));
    }
    return new JournalWriter(
        spool,
        run.matches("[0-9a-f]{1,32}") ? run : JournalName.NO_RUN,
        describe(ProcessHandle.current().pid(), program, own));
  }

  /** The first entry for a live process of this host. */
  public static Entry.Started describe(long pid, String program, Map<String, String> environment)
      throws IOException {
    return new Entry.Started(
        (int) pid,
        ProcessStat.of(pid).orElseThrow(() -> new IOException("no process " + pid)).startTicks(),
        ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()),
        ProcessStat.pidNamespace(),
        ProcessStat.hostName(),
        ProcessStat.bootId(),
        program,
        Spool.VARIABLES.stream()
            .filter(environment::containsKey)
            .map(variable -> variable + "=" + environment.get(variable) + "\n")
            .collect(joining()));
  }

  public JournalName name() {
    return name;
  }

  /**
   * Allocates further segments, and rings for the agent, on {@code executor}. A writer waits only
   * briefly for a segment, and then drops entries until it is there, so a spool that hangs does not
   * hang the job.
   */
  public synchronized void allocateOn(Executor executor) {
    background = executor;
  }

  @SuppressWarnings("EnumOrdinal") // Ordinals are the format.
  public synchronized void append(Entry entry) {
    EntryType.encode(entry, System.nanoTime(), encoded.clear());
    if (encoded.flip().remaining() > EntryType.MAX_BYTES) {
      segment.put(Segment.LIMIT_AT, (byte) Entry.Limit.ENTRY_SIZE.ordinal());
      countDropped(1);
      return;
    }
    if (encoded.remaining() > segment.remaining() && !roll()) {
      countDropped(1);
      return;
    }
    segment.put(encoded);
    WORD.setRelease(segment, Segment.COMMITTED_AT, (long) segment.position());
    if (!entry.isPlain()) {
      ring();
    }
  }

  /** Counts, for the agent to report, entries that never reached the journal. */
  public synchronized void countDropped(long count) {
    dropped += count;
    WORD.setRelease(segment, Segment.DROPPED_AT, dropped);
  }

  /** See {@link Segment#RING_INTERVAL_NANOS}. A spool that hangs holds up only one thread. */
  private void ring() {
    long now = System.nanoTime();
    if (now - quietUntil >= 0 && ringing.isDone()) {
      quietUntil = now + Segment.RING_INTERVAL_NANOS;
      File file = spool.segment(name, number).toFile();
      ringing = inBackground(() -> file.setLastModified(System.currentTimeMillis()));
    }
  }

  /** The result is a failure if the job may start no more threads. */
  private <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    try {
      return CompletableFuture.supplyAsync(work, background);
    } catch (OutOfMemoryError e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private boolean roll() {
    CompletableFuture<ByteBuffer> next = nextSegment;
    if (next == null) {
      if (System.nanoTime() - retryAt < 0) {
        return false;
      }
      int wanted = number + 1;
      next = inBackground(() -> allocateNext(wanted));
      nextSegment = next;
      // Unlike get, join leaves an interrupt to the job.
      next.handle((made, failure) -> true)
          .completeOnTimeout(false, TIMEOUT_MILLIS, MILLISECONDS)
          .join();
    }
    if (!next.isDone()) {
      return false;
    }
    nextSegment = null;
    if (next.isCompletedExceptionally()) {
      retryAt = System.nanoTime() + RETRY_NANOS;
      return false;
    }
    next.join()
        .putLong(Segment.DROPPED_AT, dropped)
        .put(Segment.LIMIT_AT, segment.get(Segment.LIMIT_AT));
    VarHandle.releaseFence();
    segment.putInt(Segment.SEALED_AT, 1);
    segment = next.join();
    number++;
    return true;
  }

  private ByteBuffer allocateNext(int wanted) {
    int tooOld = wanted - Segment.MAX_WAITING;
    try {
      if (tooOld >= 0 && Files.exists(spool.segment(name, tooOld))) {
        throw new IOException("the agent is too far behind");
      }
      return allocate(wanted);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ByteBuffer allocate(int number) throws IOException {
    Path path = spool.segment(name, number);
    int size = Segment.size(number);
    // An earlier attempt that found no room has left the file.
    if (!spool.isOwnFile(path)) {
      Spool.create(path).close();
    }
    // A channel refuses to work on an interrupted thread, so clear the flag here and restore it for
    // the job.
    boolean interrupted = Thread.interrupted();
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      try {
        // Real zeros, not a hole: a store to a hole in a full disk would crash the job.
        file.write(new byte[size]);
      } catch (IOException e) {
        file.setLength(0);
        throw e;
      }
      ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, size);
      mapped.order(LITTLE_ENDIAN).position(Segment.HEADER_BYTES);
      mapped.putInt(Segment.VERSION_AT, Segment.VERSION);
      mapped.putLong(Segment.COMMITTED_AT, Segment.HEADER_BYTES);
      WORD.setRelease(mapped, Segment.MAGIC_AT, Segment.MAGIC);
      return mapped;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
