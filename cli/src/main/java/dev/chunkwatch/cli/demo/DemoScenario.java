package dev.chunkwatch.cli.demo;

import dev.chunkwatch.cli.demo.DemoWriters.Task;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * One job of the demo, the fault that it meets, and the expected results.
 *
 * @param description the sentence that introduces it
 * @param alerts the alert kinds that it must raise
 * @param intactTargets how many of its targets must be found intact
 * @param restores whether the guard must restore its file
 */
record DemoScenario(
    String job,
    String description,
    Set<String> alerts,
    int intactTargets,
    boolean restores,
    Script script) {
  private static final String SWMR_PROGRAM = "swmr_killed.py";
  private static final String GUARDED_PROGRAM = "compressed_steps.py";

  DemoScenario(
      String job, String description, Set<String> alerts, int intactTargets, Script script) {
    this(job, description, alerts, intactTargets, false, script);
  }

  /** Runs a job's writers and causes the fault; returns once they have ended. */
  interface Script {
    void run(DemoSandbox sandbox, String job) throws IOException, InterruptedException;
  }

  /** The scenarios that need only Java. */
  static final List<DemoScenario> ON_THE_JVM =
      List.of(
          new DemoScenario(
              "killed",
              "A Java job is killed while it has an HDF5 file open.",
              Set.of("missing-close"),
              0,
              DemoScenario::kill),
          new DemoScenario(
              "bit-flip",
              "One bit of a Zarr chunk flips on disk. The chunk still reads, with a wrong value.",
              Set.of("content-mismatch"),
              0,
              DemoScenario::flipBit),
          new DemoScenario(
              "race",
              "Two processes each fill half of one Zarr chunk. Both succeed, and one half is lost.",
              Set.of("write-conflict"),
              0,
              DemoScenario::race),
          new DemoScenario(
              "healthy",
              "A healthy twin writes the same file and store, and nothing goes wrong.",
              Set.of(),
              2,
              (sandbox, job) -> sandbox.finish(sandbox.writer(job, Task.BOTH_FORMATS, "healthy"))));

  /** An unmodified h5py job that is killed under {@code chunkwatch run}. */
  static DemoScenario swmr(Path python) {
    return new DemoScenario(
        "swmr",
        "An unmodified h5py job appends to a SWMR file, never flushes, and is killed.",
        Set.of("missing-close", "unflushed-swmr"),
        0,
        (sandbox, job) -> {
          unpack(sandbox, SWMR_PROGRAM);
          sandbox.run(job, "--", python.toString(), SWMR_PROGRAM, ".").waitFor();
        });
  }

  /** A job that would lose its whole file without the guard. */
  static DemoScenario guarded(Path python) {
    return new DemoScenario(
        "guarded",
        "Under --guard, an h5py job appends compressed steps, never flushes, and gets SIGTERM.",
        Set.of("missing-close"),
        0,
        true,
        (sandbox, job) -> {
          unpack(sandbox, GUARDED_PROGRAM);
          sandbox.run(job, "--guard", "--", python.toString(), GUARDED_PROGRAM).waitFor();
          sandbox.readBack(job, python.toString(), GUARDED_PROGRAM, "read");
        });
  }

  private static void unpack(DemoSandbox sandbox, String name) throws IOException {
    try (InputStream program = DemoScenario.class.getResourceAsStream(name)) {
      Files.copy(Objects.requireNonNull(program), sandbox.file(name));
    }
  }

  private static void kill(DemoSandbox sandbox, String job)
      throws IOException, InterruptedException {
    sandbox.writer(job, Task.HDF5, "spectrum.h5").destroyForcibly().waitFor();
  }

  private static void flipBit(DemoSandbox sandbox, String job)
      throws IOException, InterruptedException {
    Process writer = sandbox.writer(job, Task.ZARR, "ocean.zarr");
    Path chunk = sandbox.file("ocean.zarr/c/2");
    byte[] bytes = Files.readAllBytes(chunk);
    bytes[bytes.length / 2 + 3] ^= 1;
    // A fault of the disk, unlike an edit, leaves the modification time as it is.
    FileTime modified = Files.getLastModifiedTime(chunk);
    Files.write(chunk, bytes);
    Files.setLastModifiedTime(chunk, modified);
    sandbox.finish(writer);
  }

  private static void race(DemoSandbox sandbox, String job)
      throws IOException, InterruptedException {
    Path store = Files.createDirectory(sandbox.file("regions.zarr"));
    Files.writeString(store.resolve("zarr.json"), DemoWriters.metadata(1));
    Process first = sandbox.writer(job, Task.FIRST_HALF, "regions.zarr");
    Process second = sandbox.writer(job, Task.SECOND_HALF, "regions.zarr");
    sandbox.finish(first);
    sandbox.finish(second);
  }
}
