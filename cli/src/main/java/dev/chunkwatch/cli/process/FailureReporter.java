package dev.chunkwatch.cli.process;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.storage.WorkingFolders;
import dev.chunkwatch.queries.records.QueryException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Reports in one line why Chunkwatch itself has failed. */
public final class FailureReporter {
  /** Room for RocksDB's library, and for the broker to begin. */
  private static final long MIN_DATA_BYTES = 24 << 20;

  private static final int MIN_FREE_TASKS = 32;
  private static final int JVM_OUT_OF_MEMORY_STATUS = 3;

  private static final AtomicBoolean REPORTED = new AtomicBoolean();

  private static volatile boolean debug;

  private FailureReporter() {}

  public static void showStackTraces(boolean wanted) {
    debug = wanted;
  }

  /** Prints the line, unless another failure has been reported, and returns the exit status. */
  public static int report(Throwable error) {
    if (debug) {
      error.printStackTrace(System.err);
    }
    if (!REPORTED.get()) {
      String line = describe(error);
      if (!REPORTED.getAndSet(true)) {
        Terminal.say(line);
      }
    }
    return Refusal.STATUS;
  }

  /**
   * Reports the error, and ends the process without waiting for parts that may never stop. Never
   * returns.
   */
  public static AssertionError halt(Throwable error) {
    try {
      Jvm.halt(report(error));
    } finally {
      // If there was no memory even for the report, the preloaded library prints one for this
      // status.
      Runtime.getRuntime().halt(JVM_OUT_OF_MEMORY_STATUS);
    }
    return new AssertionError(error);
  }

  /** Returns a message if the data folder has too little space for a stack. */
  public static Optional<String> fullDataFolder(Path folder) {
    return WorkingFolders.isFull(folder, MIN_DATA_BYTES)
        ? Optional.of(
            "the data folder %s is full; free some space, or set CHUNKWATCH_DATA to another"
                .formatted(folder))
        : Optional.empty();
  }

  private static String describe(Throwable error) {
    boolean wrapper = error instanceof UncheckedIOException || error instanceof ExecutionException;
    if (wrapper && error.getCause() != null) {
      return describe(error.getCause());
    } else if (error instanceof AccessDeniedException) {
      return error.getMessage() + ": permission denied";
    } else if (error instanceof NoSuchFileException) {
      return error.getMessage() + ": no such file or folder";
    } else if (error instanceof OutOfMemoryError) {
      return "Java ran out of memory (%s); %s"
          .formatted(error.getMessage(), resourceAdvice(error).orElseThrow());
    }
    String message =
        error instanceof Error
            ? error.toString()
            : Objects.requireNonNullElse(error.getMessage(), error.toString());
    boolean forTheUser = error instanceof Refusal || error instanceof QueryException;
    if (forTheUser && error.getCause() == null) {
      return message;
    }
    String plain = forTheUser ? message : message + " (--debug shows more)";
    return resourceAdvice(error)
        .map(hint -> message.contains(hint) ? message : message + "; " + hint)
        .orElse(plain);
  }

  /**
   * Advice for the resource that has run out, if any. Libraries seldom name it, and never the
   * folder.
   */
  private static Optional<String> resourceAdvice(Throwable error) {
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      String message = String.valueOf(cause.getMessage());
      if (message.contains("Too many open files")) {
        return Optional.of("raise ulimit -n");
      } else if (message.contains("unable to create native thread")) {
        return Optional.of("raise ulimit -u or ulimit -v");
      } else if (cause instanceof OutOfMemoryError) {
        return Optional.of("raise -Xmx in CHUNKWATCH_JAVA_OPTS");
      }
    }
    return fullDataFolder()
        .or(WorkingFolders::temporaryFolderTrouble)
        .or(
            () ->
                Optional.of("raise ulimit -u").filter(advice -> Jvm.freeTasks() < MIN_FREE_TASKS));
  }

  private static Optional<String> fullDataFolder() {
    try {
      return Environment.isEmbedded() ? fullDataFolder(Environment.dataFolder()) : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
