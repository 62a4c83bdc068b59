package dev.chunkwatch.cli.e2e;

import static dev.chunkwatch.cli.e2e.GateIT.python;
import static dev.chunkwatch.cli.e2e.GateIT.script;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Alerts, verdicts, digests and history follow a target, however it is moved. */
class RenamesIT {
  private final Site site = Site.shared();

  @Test
  void whatAScriptMovesAfterItsWritersFailedIsStillWrong() throws IOException {
    Path out = site.folder("moved");
    Path local = Files.createTempDirectory(Path.of("/dev/shm"), "chunkwatch-moved");
    try {
      Project.require(
          !Files.getFileStore(local).equals(Files.getFileStore(out)), "needs two file systems");
      shell(
          "moved",
          out,
          """
          w killed a.tmp; mv a.tmp killed.h5
          w good "$L/good.h5" raising "$L/raised.h5"; mv "$L"/*.h5 .
          w store "$L/stores/good.zarr" half_store "$L/stores/half.zarr"; mv "$L/stores" .
          """,
          Map.of("L", local));
    } finally {
      Command.of("rm", "-rf", local).output();
    }

    Site.Settled settled = site.settle("moved");

    assertThat(settled.status()).isEqualTo(1);
    assertThat(settled.words())
        .containsOnlyKeys("killed.h5", "raised.h5", "good.h5", "good.zarr", "half.zarr")
        .containsEntry("good.h5", "intact")
        .containsEntry("good.zarr", "intact");
    assertThat(settled.alerts())
        .map(it -> String.join(" ", text(it, "kind"), text(it, "state"), text(it, "path")))
        .containsExactlyInAnyOrder(
            "missing-close firing " + out.resolve("killed.h5"),
            "incomplete-output firing " + out.resolve("raised.h5"),
            "incomplete-output firing " + out.resolve("stores/half.zarr"));
    assertThat(text(settled.alert("missing-close"), "advice"))
        .contains("salvage " + out.resolve("killed.h5"));
  }

  @Test
  void aFileThatIsRenamedByHandIsFoundWithItsHistory() throws IOException {
    Path out = site.folder("by-hand");
    shell("by-hand", out, "mkdir run; w good run/good.h5 killed b.h5; true", Map.of());
    site.settle("by-hand");
    Path broken = Files.move(out.resolve("b.h5"), out.resolve("b.broken.h5"));
    Files.move(out.resolve("run"), out.resolve("run.old"));

    Site.Settled settled = site.settle("by-hand");

    assertThat(settled.status()).isEqualTo(1);
    assertThat(settled.verdicts())
        .map(verdict -> text(verdict, "path"))
        .containsExactly(broken.toString(), out.resolve("run.old/good.h5").toString());
    assertThat(settled.words()).containsEntry("good.h5", "intact");
    assertThat(text(settled.alert("missing-close"), "path")).isEqualTo(broken.toString());

    Path saved = out.resolve("saved.h5");
    site.command("salvage", broken, "-o", saved).run();
    String sum = "import sys, h5py; print(h5py.File(sys.argv[1])['x'][:].sum())";
    assertThat(Command.of(python(), "-c", sum, saved).output().strip()).isEqualTo("799980000.0");

    site.submit("by-hand", "rm", broken).output();
    site.awaitAlert("by-hand", "missing-close", "resolved");
  }

  /** Runs a script in which {@code w} is the writer. */
  private void shell(String job, Path folder, String script, Map<String, Object> variables) {
    site.submit(job, "sh", "-c", "cd \"$OUT\"; w() { \"$PY\" \"$WRITER\" \"$@\"; }; " + script)
        .env(Map.of("OUT", folder, "PY", python(), "WRITER", script()))
        .env(variables)
        .output();
  }

  private static String text(JsonNode node, String field) {
    return node.get(field).asText();
  }
}
