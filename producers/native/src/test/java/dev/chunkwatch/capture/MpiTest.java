package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Access.CREATE;
import static dev.chunkwatch.journal.Entry.Format.HDF5;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Parallel HDF5 under Open MPI and, given {@code -Dmpich=PREFIX} of a conda environment with MPICH
 * and its HDF5, under that too.
 */
class MpiTest extends CaptureTestBase {
  private static final String MPICH = System.getProperty("mpich", "");

  static Stream<String> builds() {
    return Stream.of("-shlib", "-noshlib", "mpich")
        .filter(build -> !build.equals("mpich") || !MPICH.isEmpty());
  }

  private Command job(String build, Path source, int ranks) {
    if (build.equals("mpich")) {
      Path program =
          compiled(
              Project.program("gcc"),
              source,
              "-I" + MPICH + "/include",
              "-L" + MPICH + "/lib",
              "-Wl,-rpath," + MPICH + "/lib",
              "-lhdf5",
              "-lmpi");
      return captured(
          Command.of(
              MPICH + "/bin/mpiexec",
              "-hosts",
              "127.0.0.1",
              "-launcher",
              "fork",
              "-n",
              ranks,
              program));
    }
    return captured(openMpi(build, source, ranks));
  }

  static Command openMpi(String build, Path source, int ranks) {
    Path compiler = Project.program(source.toString().endsWith(".c") ? "h5pcc" : "h5pfc");
    return Command.of(
            Project.program("mpirun"), "--allow-run-as-root", "--oversubscribe", "-n", ranks)
        .with("--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo")
        .with("--mca", "mpi_yield_when_idle", 1, compiled(compiler, source, build));
  }

  private Journal rank(int rank) {
    return journals().stream()
        .filter(journal -> !journal.entries().isEmpty())
        .filter(
            journal ->
                journal
                    .all(Entry.Started.class)
                    .get(0)
                    .environment()
                    .contains("_RANK=" + rank + "\n"))
        .findFirst()
        .orElseThrow(() -> new AssertionError("rank " + rank + " has no journal"));
  }

  private void awaitHang(int missing, boolean closing) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () -> {
              for (int rank = 0; rank < missing; rank++) {
                assertThat(rank(rank).entries())
                    .last()
                    .isInstanceOfSatisfying(
                        Entry.CallEntered.class,
                        call -> assertThat(call.closing()).isEqualTo(closing));
              }
              assertThat(rank(missing).lastCall().name()).isEqualTo("MPI_Recv");
              assertThat(rank(missing).lastCall().inside()).isTrue();
            });
    assertThat(rank(missing).all(Entry.CallEntered.class))
        .hasSameSizeAs(rank(missing).all(Entry.CallLeft.class));
    assertThat(all(Entry.Opened.class))
        .hasSize(missing + 1)
        .containsOnly(new Entry.Opened(1, HDF5, CREATE, false, true, path("cutouts.h5")));
  }

  @ParameterizedTest
  @MethodSource("builds")
  void aHungCloseShowsWhoWaitsAndWhatTheMissingRankIsDoing(String build) {
    try (var job = job(build, example("close_hang.c"), 4).with(out, 60).start()) {
      awaitHang(3, !build.equals("-noshlib"));
      stop(job);
    }
  }

  @Test
  void aFortranJobHangsJustAsVisibly() {
    try (var job = job("-shlib", source("hang.f90"), 2).start()) {
      awaitHang(1, true);
      stop(job);
    }
  }

  /** Unlike a kill, this lets the launcher remove its files. */
  private static void stop(Command.Running job) {
    job.process().destroy();
    job.await();
  }

  @ParameterizedTest
  @MethodSource("builds")
  void everyRankOfAHealthyJobFinishesTheFile(String build) {
    job(build, example("close_hang.c"), 4).with(out, "--healthy").output();

    assertThat(all(Entry.Closed.class)).hasSize(4).containsOnly(new Entry.Closed(1, true));
    assertThat(all(Entry.CallEntered.class)).hasSameSizeAs(all(Entry.CallLeft.class));
    assertThat(all(Entry.Wrote.class).stream().mapToLong(Entry.Wrote::length).sum())
        .isGreaterThan(4 << 20);
  }

  @ParameterizedTest
  @MethodSource("builds")
  void theJobsOwnBarriersAreNoWaitsOnAFile(String build) {
    job(build, source("barriers.c"), 2).output();

    assertThat(rank(1).all(Entry.CallEntered.class)).hasSizeBetween(2, 30);
    assertThat(rank(1).all(Entry.Opened.class))
        .extracting("format", "path")
        .containsExactly(
            tuple(Entry.Format.UNKNOWN, path("raw.bin")), tuple(HDF5, path("shared.h5")));
  }
}
