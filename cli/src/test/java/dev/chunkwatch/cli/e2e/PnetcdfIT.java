package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** PnetCDF, which opens an empty file through MPI-IO and does not fill. */
class PnetcdfIT {
  /** Linked statically, the library is known only by the header that it writes. */
  private static final String SETUP =
      """
      "$0" -o shared "$2" -lpnetcdf && "$0" -o static "$2" -l:libpnetcdf.a -lm || exit
      launcher=$1
      launch() {
        "$launcher" --allow-run-as-root --oversubscribe --mca btl self,vader \\
          --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 "$@"
      }
      """;

  private final Site site = Site.shared();

  private Path run(String job, String script) {
    Path out = site.folder(job);
    site.submit(job, "bash", "-c", SETUP + script, Project.program("mpicc.openmpi"))
        .with(Project.program("mpirun.openmpi"), Site.writer("pnetcdf_ranks.c"))
        .in(out)
        .output();
    return out;
  }

  @Test
  void aShortFileThatItsRanksClosedIsIntactUntilItIsCut() {
    Path out =
        run(
            "pnetcdf-closed",
            """
            set -e
            launch -n 2 ./shared ompio.nc 2 close
            launch -n 2 --mca io ^ompio ./static romio.tmp 5 close
            mv romio.tmp romio.nc
            """);

    site.settle("pnetcdf-closed").assertHealthy("ompio.nc", "romio.nc");

    Command.of("truncate", "-s", "-4", out.resolve("ompio.nc")).output();
    Command.Result cut = site.command("revalidate", out.resolve("ompio.nc")).run();
    assertThat(cut.status()).isEqualTo(1);
    assertThat(cut.out()).contains("truncated");
  }

  @Test
  void killedRanksLeaveAMissingCloseAlsoBeforeTheHeader() {
    run(
        "pnetcdf-killed",
        """
        launch -n 2 ./static late.nc 1 kill
        launch -n 1 ./shared early.nc 2 kill-early
        true
        """);

    Site.Settled job = site.settle("pnetcdf-killed");
    assertThat(job.alerts())
        .filteredOn(alert -> alert.get("kind").asText().equals("missing-close"))
        .map(alert -> Path.of(alert.get("path").asText()).getFileName().toString())
        .containsExactlyInAnyOrder("late.nc", "early.nc");
    assertThat(job.status()).isEqualTo(1);
  }
}
