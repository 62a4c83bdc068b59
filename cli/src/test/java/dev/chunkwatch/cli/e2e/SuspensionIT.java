package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class SuspensionIT {
  private static final String WRITER =
      """
      import h5py, os, time
      with h5py.File("paused.h5", "w") as file:
          file["x"] = [1, 2, 3]
          while not os.path.exists("go"):
              time.sleep(0.05)
      """;

  private final Site site = Site.shared();

  @Test
  void aJobThatSlurmSuspendsWithItsAgentRaisesOnlyInfoAndRunsNoHook() throws Exception {
    Slurm slurm = Slurm.shared();
    Path out = site.folder("suspended");
    String id = submit(slurm, out, "");
    awaitWriter(id);

    slurm.command("scontrol", "suspend", id).output();
    assertThat(site.awaitAlert(id, "agent-lost").get("severity").asText()).isEqualTo("info");
    assertThat(site.command("status", "--job", id).run().status()).isEqualTo(3);
    slurm.command("scontrol", "resume", id).output();
    site.awaitAlert(id, "agent-lost", "resolved");
    Files.createFile(out.resolve("go"));

    assertThat(slurm.awaitEnd(id)).containsExactly("COMPLETED");
    site.settle(id).assertHealthy("paused.h5");
    assertThat(out.resolve("hooked")).doesNotExist();
  }

  @Test
  void aGateAsksSlurmAboutADeathThatNoRevalidatorCanSee() throws Exception {
    Slurm slurm = Slurm.shared();
    Path out = site.folder("unseen-death");
    // In a pid namespace of its own the job is as far from the revalidator as on another host.
    String id = submit(slurm, out, "unshare --pid --fork --mount-proc");
    awaitWriter(id);

    slurm.command("scontrol", "suspend", id).output();
    assertThat(site.awaitAlert(id, "agent-lost").get("severity").asText()).isEqualTo("warning");
    slurm.command("scancel", id).output();

    Command gate = slurm.command(Project.file("chunkwatch"), "status", "--wait", "--job", id);
    assertThat(site.asClient(gate).with("--timeout=80s").run().status()).isOne();
    assertThat(site.settle(id).kinds()).containsExactlyInAnyOrder("agent-lost", "missing-close");
  }

  private void awaitWriter(String id) {
    ConsoleClient.of(site.readyLine()).await("/api/job?name=" + id, "/data/targets/writing", "1");
  }

  private String submit(Slurm slurm, Path out, String wrapper) throws IOException {
    Files.writeString(out.resolve("writer.py"), WRITER);
    String script =
        "%s %s run --wait 60s --on-alert 'any=touch hooked' --on-alert 'agent-lost=touch hooked' -- %s writer.py"
            .formatted(wrapper, Project.file("chunkwatch"), Python.CURRENT.executable());
    Command sbatch = slurm.sbatch(script, "--nodelist=node1", "--output=out").in(out);
    return slurm.submit(
        site.asClient(sbatch)
            .env("CHUNKWATCH_SPOOL", out + "-spool")
            .env("CHUNKWATCH_SHARED", out));
  }
}
