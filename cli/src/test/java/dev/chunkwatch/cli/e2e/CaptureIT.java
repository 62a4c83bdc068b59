package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Command.Result;
import dev.chunkwatch.testing.Project;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Capture at its limits, and for an ordinary user. */
class CaptureIT {
  /** An empty NetCDF-3 file: its signature, no records, and three absent lists. */
  private static final String WRITE =
      "write() { { printf 'CDF\\1'; head -c 28 /dev/zero; } | dd of=\"$1\" iflag=fullblock status=none; }; ";

  @Test
  void passingLimitsIsACaptureGapAndChangesNothingForTheJob() {
    Site site = Site.shared();
    String script =
        WRITE
            + """
            write usual.nc
            write $'caf\\xe9.nc'
            for _ in {1..21}; do name=$(printf %0200d 0); mkdir $name; cd $name; done
            write deep.nc
            cksum deep.nc; echo done >&2; exit 7
            """;
    Result alone = Command.of("bash", "-c", script).in(site.folder("limits-alone")).run();

    Result watched = site.submit("limits", "bash", "-c", script).in(site.folder("limits")).run();

    assertThat(watched).isEqualTo(alone).extracting("status", "err").containsExactly(7, "done\n");
    Site.Settled job = site.settle("limits");
    assertThat(job.kinds()).containsExactly("capture-gap");
    assertThat(job.evidence("capture-gap").get("cause").asText()).contains("4,095 bytes");
    assertThat(job.evidence("capture-gap").get("count").asLong()).isGreaterThan(1);
    assertThat(job.words()).containsOnlyKeys("usual.nc");
    assertThat(job.status()).isEqualTo(1);
    assertThat(site.command("status", "--job", "limits", "--allow-failed").run().status())
        .isEqualTo(3);
  }

  @Test
  void anotherUsersJobAndAgentNeedNoPrivilege(@TempDir Path home) {
    Command.Result root = Command.of("chown", "nobody", home).run();
    assumeTrue(root.status() == 0, "all other tests already run without privilege");
    Site site = Site.shared();
    // The checkout may lie where that user cannot read.
    Command.of(
            "cp",
            "-rL",
            Project.file("cli/target/dist"),
            site.data().resolve("client.properties"),
            home)
        .output();
    Command.of("chown", "-R", "nobody", home).output();
    Path spool = home.resolve("spool");
    String script =
        "stat -c %a spool spool/* | sort -u; exec 3> open.nc; printf 'CDF\\1 and more' >&3; kill -9 $$";

    Result result =
        Command.of(Project.program("setpriv"), "--reuid=nobody", "--regid=65534", "--clear-groups")
            .with(home.resolve("dist/bin/chunkwatch"), "run", "--job=unprivileged", "--wait=80s")
            .with("sh", "-c", script)
            .env("CHUNKWATCH_KAFKA_CONFIG", home.resolve("client.properties"))
            .env("CHUNKWATCH_SPOOL", spool)
            .env("HOME", home)
            .in(home)
            .run();
    ProcessHandle agent = Site.agentOf(spool);
    assertThat(agent.info().user()).hasValue("nobody");
    agent.destroyForcibly();

    assertThat(result).isEqualTo(new Result(137, "600\n700\n", ""));
    JsonNode alert = site.awaitAlert("unprivileged", "missing-close");
    assertThat(alert.get("user").asText()).isEqualTo("nobody");
  }
}
