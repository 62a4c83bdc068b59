package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** Shows the bytes read, the rate and the time left on one line, if the output is a terminal. */
public final class ProgressLine implements AutoCloseable {
  private static final long REDRAW_MILLIS = 200;
  private static final int BAR = 24;
  private static final long UNKNOWN = -1;
  private static final String ERASE = "\r\033[K";

  private final Terminal terminal;
  private final LongAdder read = new LongAdder();
  private final long started = System.nanoTime();
  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
  private volatile long total = UNKNOWN;
  private boolean drawn;

  /** Output that must not land in the middle of the line. */
  public interface Output {
    void print() throws IOException;
  }

  private ProgressLine(Terminal terminal) {
    this.terminal = terminal;
  }

  /** The sizes of {@code targets} are added up while the check is already running. */
  @SuppressWarnings("FutureReturnValueIgnored") // A failure to draw is no failure of the check.
  public static ProgressLine start(Terminal terminal, List<Path> targets) {
    ProgressLine progress = new ProgressLine(terminal);
    if (terminal.interactive()) {
      progress.threads.scheduleAtFixedRate(
          progress::draw, REDRAW_MILLIS, REDRAW_MILLIS, TimeUnit.MILLISECONDS);
      progress.threads.submit(() -> progress.total = sizeOf(targets));
    }
    return progress;
  }

  public void advance(long bytes) {
    read.add(bytes);
  }

  public synchronized void interrupt(Output output) throws IOException {
    erase();
    output.print();
  }

  @Override
  public synchronized void close() {
    threads.shutdownNow();
    erase();
  }

  static String describe(long read, long total, Duration elapsed) {
    double rate = read / Math.max(1e-3, elapsed.toMillis() / 1e3);
    String amount = Units.bytes(read) + "  " + Units.bytes((long) rate) + "/s";
    if (total <= 0 || read == 0) {
      return "checking  " + amount;
    }
    // Metadata and failed chunks are read more than once.
    double share = Math.min(0.99, (double) read / total);
    int filled = (int) (share * BAR);
    Duration left = Duration.ofSeconds((long) Math.ceil(Math.max(1, total - read) / rate));
    return "["
        + "#".repeat(filled)
        + "-".repeat(BAR - filled)
        + "] "
        + (int) (share * 100)
        + "%  "
        + amount
        + "  "
        + Units.duration(left)
        + " left";
  }

  private synchronized void draw() {
    if (!threads.isShutdown()) {
      drawn = true;
      show(ERASE + describe(read.sum(), total, Duration.ofNanos(System.nanoTime() - started)));
    }
  }

  private void erase() {
    if (drawn) {
      drawn = false;
      show(ERASE);
    }
  }

  private void show(String text) {
    terminal.writer().print(text);
    terminal.writer().flush();
  }

  private static long sizeOf(List<Path> targets) throws IOException {
    LongAdder size = new LongAdder();
    var adder =
        new SimpleFileVisitor<Path>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            size.add(attributes.size());
            return Thread.currentThread().isInterrupted()
                ? FileVisitResult.TERMINATE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException e) {
            return FileVisitResult.CONTINUE;
          }
        };
    for (Path target : targets) {
      Files.walkFileTree(target, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, adder);
    }
    return size.sum();
  }
}
