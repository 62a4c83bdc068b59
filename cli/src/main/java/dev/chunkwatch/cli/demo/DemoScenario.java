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
 * One job and what happens to it.
 *
 * @param story what the audience is told
 * @param alerts the kinds that it must raise
 * @param intactTargets how many of its targets must be found intact
 */
record DemoScenario(
    String job, String story, Set<String> alerts, int intactTargets, Script script) {
  private static final String SWMR_PROGRAM = "swmr_killed.py";

  /** Runs a job's writers and does them their harm; returns once they have ended. */
  interface Script {
    void play(DemoSandbox stage, String job) throws IOException, InterruptedException;
  }

  /** Those that need nothing but Java. */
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
              (stage, job) -> stage.finish(stage.writer(job, Task.BOTH_FORMATS, "healthy"))));

  /** The job that Chunkwatch was made for, unmodified and under {@code chunkwatch run}. */
  static DemoScenario swmr(Path python) {
    return new DemoScenario(
        "swmr",
        "An unmodified h5py job appends to a SWMR file, never flushes, and is killed.",
        Set.of("missing-close", "unflushed-swmr"),
        0,
        (stage, job) -> {
          try (InputStream program = DemoScenario.class.getResourceAsStream(SWMR_PROGRAM)) {
            Files.copy(Objects.requireNonNull(program), stage.file(SWMR_PROGRAM));
          }
          stage.run(job, python.toString(), SWMR_PROGRAM, ".").waitFor();
        });
  }

  private static void kill(DemoSandbox stage, String job) throws IOException, InterruptedException {
    stage.writer(job, Task.HDF5, "spectrum.h5").destroyForcibly().waitFor();
  }

  private static void flipBit(DemoSandbox stage, String job)
      throws IOException, InterruptedException {
    Process writer = stage.writer(job, Task.ZARR, "ocean.zarr");
    Path chunk = stage.file("ocean.zarr/c/2");
    byte[] bytes = Files.readAllBytes(chunk);
    bytes[bytes.length / 2 + 3] ^= 1;
    // A fault of the disk, unlike an edit, leaves the modification time as it is.
    FileTime modified = Files.getLastModifiedTime(chunk);
    Files.write(chunk, bytes);
    Files.setLastModifiedTime(chunk, modified);
    stage.finish(writer);
  }

  private static void race(DemoSandbox stage, String job) throws IOException, InterruptedException {
    Path store = Files.createDirectory(stage.file("regions.zarr"));
    Files.writeString(store.resolve("zarr.json"), DemoWriters.metadata(1));
    Process first = stage.writer(job, Task.FIRST_HALF, "regions.zarr");
    Process second = stage.writer(job, Task.SECOND_HALF, "regions.zarr");
    stage.finish(first);
    stage.finish(second);
  }
}
