package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ArrayIT {
  private final Slurm slurm = Slurm.shared();
  private final Site site = Site.shared();
  private final Path out = site.folder("array");

  @Test
  void aDependentJobNamesTheTasksOfAThrottledArrayThatMustRunAgain() {
    String array =
        submit(
            """
            run() { "$CW" run --job rows --shared . --wait 60s -- "$@"; }
            case $SLURM_ARRAY_TASK_ID in
              0) run "$PYTHON" "$WRITER" task .
                 "$CW" status --job rows --wait >between; echo "status $?" >>between ;;
              1) run false ;;
              2) exit 1 ;;
              3) run true ;;
            esac""",
            "--array=0-3%1");
    String gate =
        submit(
            "\"$CW\" status --job rows --wait --expect 'row_*.h5=4' >after; echo \"status $?\" >>after",
            "--dependency=afterany:" + array);
    slurm.awaitEnd(gate);

    assertThat(out.resolve("between")).content().contains("3 tasks still to come", "status 3");
    assertThat(out.resolve("after"))
        .content()
        .contains(out + "/row_*.h5: 1 of 4 found")
        .endsWith(
            """
            Task 1 failed.
            Task 2 never ran.
            Task 3 left none of the files.
            To resubmit: --array=1-3
            status 1
            """);
    assertThat(site.command("status", "--job", "rows", "--tasks-to-resubmit").run().out())
        .isEqualTo("1-2\n");
  }

  private String submit(String script, String flag) {
    Command sbatch = slurm.sbatch(script, flag, "--nodelist=node1", "--chdir=" + out);
    return slurm.submit(
        site.asClient(sbatch)
            .env(
                Map.of(
                    "CHUNKWATCH_SPOOL", site.root.resolve("array-spool"),
                    "CW", Project.file("chunkwatch"),
                    "PYTHON", Python.CURRENT.executable(),
                    "WRITER", Site.writer("arrays.py"))));
  }
}
