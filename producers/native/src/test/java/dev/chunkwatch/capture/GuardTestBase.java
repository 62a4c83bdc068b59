package dev.chunkwatch.capture;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs writers under the guard. */
abstract class GuardTestBase extends RunTestBase {
  static final String INTERVAL = "CHUNKWATCH_GUARD_MILLIS";

  /** Debian's serial HDF5 is thread-safe, and its parallel one is not. */
  enum Hdf5 {
    THREAD_SAFE("h5cc"),
    NOT_THREAD_SAFE("h5pcc.openmpi");

    private final String compiler;

    Hdf5(String compiler) {
      this.compiler = compiler;
    }

    Path compile(String program) {
      return compiled(Project.program(compiler), source(program), "-shlib", "-ldl", "-pthread");
    }
  }

  static Path killer() {
    return compiled(Project.program("gcc"), source("killer.c"), "-shared", "-fPIC");
  }

  Command guarded(Command command, long intervalMillis) {
    return captured(command)
        .env("LD_PRELOAD", LIBEXEC.resolve("libchunkwatch.so") + " " + killer())
        .env(INTERVAL, intervalMillis);
  }

  Command python(Object... arguments) {
    return Python.CURRENT.command(source("guard.py")).with(arguments).in(out);
  }

  List<Entry.Obstacle> obstacles() {
    return all(Entry.GuardSkipped.class).stream().map(Entry.GuardSkipped::obstacle).toList();
  }

  List<String> files() throws IOException {
    try (Stream<Path> files = Files.list(out)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }
}
