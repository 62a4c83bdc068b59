package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.testing.Apptainer;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writers in a real Apptainer container that shares as little with its host as it can. */
class ContainerIT {
  private static Apptainer apptainer;

  private final Site site = Site.shared();

  @BeforeAll
  static void buildImage(@TempDir Path folder) {
    apptainer = Apptainer.in(folder);
  }

  /** The job's folder is /data to it. */
  private Command python(String job, Object... arguments) {
    return site.submit(job, Apptainer.program(), "exec", "--cleanenv", "--containall")
        .with("-B", site.folder(job) + ":/data", "-B", Site.example("") + ":/examples")
        .with("-B", Apptainer.bindFor(Python.CURRENT))
        .with(apptainer.image(), Python.CURRENT.executable())
        .with(arguments)
        .env(apptainer.variables());
  }

  @Test
  void aKilledWriterIsNamedAsTheHostKnowsIt() throws IOException {
    String job = "contained-killed";
    Path python = Python.CURRENT.executable().toRealPath();
    ProcessHandle writer;
    try (var run =
        python(job, "/examples/swmr_killed.py", "/data", "--mode", "unflushed", "--pause", 0.5)
            .env("SLURM_ARRAY_TASK_ID", 7)
            .start()) {
      site.awaitAlert(job, "unflushed-swmr");
      writer =
          run.process()
              .descendants()
              .filter(process -> process.info().command().orElse("").equals(python.toString()))
              .findFirst()
              .orElseThrow();
      writer.destroyForcibly();
      assertThat(run.await().status()).isEqualTo(137);
    }

    JsonNode alert = site.awaitAlert(job, "missing-close");
    assertThat(alert.get("path").asText()).isEqualTo(site.folder(job) + "/events.h5");
    assertThat(alert.get("task").asText()).isEqualTo("7");
    assertThat(alert.get("evidence").get("pid").asLong()).isEqualTo(writer.pid());
  }

  @Test
  void boundOutputIsCheckedAgainstItsDigestsAndPrivateOutputIsUnverified() throws IOException {
    String job = "contained-healthy";
    String script =
        """
        import h5py
        for path in "/data/bound.h5", "/tmp/private.h5":
            with h5py.File(path, "w") as file:
                file["x"] = range(100_000)
        """;

    python(job, "-c", script).output();

    Settled settled = site.settle(job);
    assertThat(settled.kinds()).isEmpty();
    assertThat(settled.words()).isEqualTo(Map.of("bound.h5", "intact", "private.h5", "unverified"));
    assertThat(settled.verdicts().toString()).contains("in-container");
    assertThat(settled.status()).isEqualTo(3);

    Path bound = site.folder(job).resolve("bound.h5");
    byte[] bytes = Files.readAllBytes(bound);
    bytes[bytes.length / 2] ^= 1;
    FileTime modified = Files.getLastModifiedTime(bound);
    Files.write(bound, bytes);
    Files.setLastModifiedTime(bound, modified);
    assertThat(site.command("revalidate", "--json", bound).run().out())
        .contains("content-mismatch");
  }
}
