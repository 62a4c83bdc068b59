package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Real launchers across two hosts, inside {@code run} and around it. */
class LaunchersIT {
  /** Each rank writes an empty NetCDF-3 file that is named for its launch, host and rank. */
  private static final String WRITE =
      "{ printf 'CDF\\1'; head -c 28 /dev/zero; }"
          + " | dd status=none of=$0-$(hostname)-${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}.nc";

  private final Site site = Site.shared();

  private static Object[] run(String job, Path out) {
    return new Object[] {
      Project.file("chunkwatch"),
      "run",
      "--job",
      job,
      "--shared",
      out,
      "--record",
      record(out),
      "--"
    };
  }

  private static Path record(Path out) {
    return out.resolveSibling(out.getFileName() + "-record");
  }

  private static Object[] write(Path out, String launch) {
    return new Object[] {"sh", "-c", WRITE, out.resolve(launch)};
  }

  private void assertBothNestingsWereWatched(String launcher, Path out) {
    site.command("ingest", record(out)).output();
    for (String nesting : List.of("inside", "around")) {
      Command.Result status =
          site.command("status", "--job", launcher + "-" + nesting, "--wait").run();

      assertThat(status.out()).contains(nesting + "-node1-0.nc", nesting + "-node2-1.nc");
      assertThat(status.out() + status.err()).contains("watched 2 of 2 ranks.");
      assertThat(status.status()).as("%s", status).isZero();
    }
  }

  @Test
  void mpirunIsFollowedToAHostThatGetsNoEnvironment() throws IOException {
    Path out = site.folder("mpirun");
    try (Hosts hosts = new Hosts()) {
      Command.Result inside =
          hosts
              .on(Hosts.FIRST, run("mpirun-inside", out))
              .with(hosts.mpirun(1))
              .with("-x", "HOME")
              .with(write(out, "inside"))
              .run();
      hosts
          .on(Hosts.FIRST, hosts.mpirun(1))
          .with("-x", "CHUNKWATCH_SPOOL")
          .with(run("mpirun-around", out))
          .with(write(out, "around"))
          .output();

      assertThat(inside.err())
          .hasLineCount(1)
          .startsWith("chunkwatch: watched 1 of 2 ranks, counting only node1; ");
    }
    assertBothNestingsWereWatched("mpirun", out);
  }

  @Test
  void srunIsFollowedToEachNode() {
    Path out = site.folder("srun");
    Slurm slurm = Slurm.shared();
    Object[] srun = {"srun", "--nodes=2", "--ntasks=2"};

    for (Command nesting :
        List.of(
            slurm.command(run("srun-inside", out)).with(srun).with(write(out, "inside")),
            slurm.command(srun).with(run("srun-around", out)).with(write(out, "around")))) {
      nesting.env("CHUNKWATCH_SPOOL", site.root.resolve("slurm-spool")).output();
    }

    assertBothNestingsWereWatched("srun", out);
  }

  @Test
  void doctorNamesAStepWhoseRanksAllEscape() {
    Command doctor =
        Slurm.shared()
            .command(Project.file("chunkwatch"), "doctor", "--json", "--")
            .with("srun", "--ntasks=2", "--export=NONE", "/bin/echo", "hello");

    Command.Result result = site.asClient(doctor).run();

    assertThat(result.err()).contains("hello\n", "watched 0 of 2 ranks");
    assertThat(result.status()).isEqualTo(1);
    List<JsonNode> checks = Site.lines(result.out());
    assertThat(checks.get(checks.size() - 1).toString())
        .contains("\"launch\"", "\"failed\"", "watched 0 of 2 ranks", "--export=ALL");
  }
}
