package dev.chunkwatch.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A child process whose output a test reads. */
public final class Command {
  private final ProcessBuilder builder = new ProcessBuilder();
  private Duration limit = Duration.ofMinutes(3);

  private Command() {}

  /** A command from words, paths and numbers. */
  public static Command of(Object... words) {
    return new Command().with(words);
  }

  /** Appends arguments. */
  public Command with(Object... words) {
    Arrays.stream(words).map(String::valueOf).forEach(builder.command()::add);
    return this;
  }

  public Command env(String name, Object value) {
    builder.environment().put(name, String.valueOf(value));
    return this;
  }

  public Command env(Map<String, ?> variables) {
    variables.forEach(this::env);
    return this;
  }

  public Command in(Path folder) {
    builder.directory(folder.toFile());
    return this;
  }

  /** How long the process may take before it is killed and the test fails. */
  public Command within(Duration limit) {
    this.limit = limit;
    return this;
  }

  /** Runs to the end, whatever the exit status. */
  public Result run() {
    try (Running running = start()) {
      return running.await();
    }
  }

  /** Runs to the end and returns standard output; any exit status but 0 fails the test. */
  public String output() {
    Result result = run();
    if (result.status() != 0) {
      throw new AssertionError(builder.command() + " failed: " + result);
    }
    return result.out();
  }

  /** Starts the process; closing the result kills it if it still runs. */
  public Running start() {
    try {
      Path out = Files.createTempFile("chunkwatch-test", ".out");
      Path err = Files.createTempFile("chunkwatch-test", ".err");
      builder.redirectInput(new File("/dev/null"));
      builder.redirectOutput(out.toFile()).redirectError(err.toFile());
      return new Running(builder.start(), out, err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** How a process ended; death by signal N is status 128 + N. */
  public record Result(int status, String out, String err) {}

  /** A process that has been started. */
  public final class Running implements AutoCloseable {
    private final Process process;
    private final Path out;
    private final Path err;

    private Running(Process process, Path out, Path err) {
      this.process = process;
      this.out = out;
      this.err = err;
    }

    public Process process() {
      return process;
    }

    /** Standard output so far. */
    public String out() {
      return read(out);
    }

    /** Standard error so far. */
    public String err() {
      return read(err);
    }

    public Result await() {
      try {
        if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
          throw new AssertionError(builder.command() + " ran past " + limit + ": " + err());
        }
        return new Result(process.exitValue(), out(), err());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new AssertionError(e);
      }
    }

    @Override
    public void close() {
      var descendants = process.descendants().toList();
      process.destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
      out.toFile().delete();
      err.toFile().delete();
    }

    private static String read(Path file) {
      try {
        return new String(Files.readAllBytes(file), UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
