package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExclusionsIT {
  private static final String JOB = "excluding";
  private static final String WRITER =
      """
      import h5py, os, subprocess, zarr
      for name in ("seen.h5", "in.h5", "alias/out.h5"):
          with h5py.File(name, "w") as file:
              file["x"] = range(100)
      for name in ("in.zarr", "alias/out.zarr"):
          zarr.create_array(name, shape=(8,), chunks=(4,), dtype="i4")[:] = 1
      for kind in ("h5", "zarr"):
          os.rename(f"in.{kind}", f"secret/in.{kind}")
          os.rename(f"secret/out.{kind}", f"out.{kind}")
      subprocess.run(["dd", "if=seen.h5", "of=copy.h5"], check=True)
      left_open = h5py.File("secret/open.h5", "w")
      os._exit(0)
      """;

  private final Site site = Site.shared();

  @TempDir Path spools;

  @Test
  void aJobThatASchedulerPreloadsGetsTheSitesExclusionsAndItsGateNamesThem() throws IOException {
    Project.require(System.getProperty("user.name").equals("root"), "a site's agent needs root");
    Path out = site.folder(JOB);
    Path secret = Files.createDirectory(out.resolve("secret"));
    Path alias = Files.createSymbolicLink(out.resolve("alias"), secret);
    Command agent =
        site.asClient(site.command("agent", "--site", spools))
            .with("--set", "capture.exclude-folders=" + alias)
            .with("--set", "capture.exclude-programs=dd");
    try (Command.Running running = agent.start()) {
      Polls.until(() -> assertThat(running.out()).as(running.err()).startsWith("ready"));
      // What the task prolog and the PBS hook export.
      Command.of(Python.CURRENT.executable(), "-c", WRITER)
          .env("LD_PRELOAD", Project.file("cli/target/dist/libexec/libchunkwatch.so"))
          .env("CHUNKWATCH_SITE", spools)
          .env("CHUNKWATCH_ORIGIN", "site")
          .env("CHUNKWATCH_JOB", JOB)
          .in(out)
          .output();
      site.awaitAlert(JOB, "excluded");

      Site.Settled settled = site.settle(JOB);

      assertThat(settled.kinds()).isEmpty();
      assertThat(settled.words())
          .isEqualTo(Map.of("seen.h5", "intact", "out.h5", "intact", "out.zarr", "intact"));
      assertThat(settled.status()).isEqualTo(3);
      assertThat(site.command("status", "--job", JOB).run().out())
          .contains("wrote in " + secret + ", which the site excludes", "ran dd, which");

      Command doctor =
          site.asClient(site.command("doctor", "--", "dd", "if=seen.h5", "of=again.h5"));
      assertThat(doctor.env("CHUNKWATCH_SITE", spools).in(out).run().out())
          .containsPattern("warning +launch +The job ran dd, which the site excludes");
    }
  }
}
