package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The console and {@code status}, with and without an index, give one answer on an array. */
class GateAgreementIT {
  private static final String JOB = "agreed";
  private static final int ARRAY = 8100;

  private final Site site = Site.shared();
  private final ConsoleClient console = ConsoleClient.of(site.readyLine());

  @Test
  void theyAgreeWhileTasksArePendingWhenOneHasFailedAndAfterItsRerun() throws Exception {
    runTask(ARRAY, 0, 0, 2, true);
    assertAgreement("pending", "unsure", 3, "", "The array has 2 tasks still to come.");

    runTask(ARRAY, 1, 0, 2, false);
    assertAgreement("failed", "failed", 1, "1", "The array has 1 task still to come.");

    // The last run to end has succeeded, which must not hide the one before.
    runTask(ARRAY, 2, 0, 2, true);
    assertAgreement("failed", "failed", 1, "1", "3 runs failed");

    runTask(ARRAY + 100, 1, 1, 1, true);
    assertAgreement("ended", "passed", 0, "", "");
  }

  private void assertAgreement(
      String state, String outcome, int exitStatus, String resubmit, String sentence)
      throws Exception {
    JsonNode job =
        console
            .await(
                "/api/job?name=" + JOB,
                answer ->
                    answer.at("/data/state").asText().equals(state)
                        && answer.at("/data/gate/outcome").asText().equals(outcome)
                        && answer.at("/data/gate/notes").toString().contains(sentence))
            .get("data");
    List<String> notes = new ArrayList<>();
    job.at("/gate/notes").forEach(note -> notes.add(note.asText()));
    assertThat(job.at("/gate/exit_status").asInt()).isEqualTo(exitStatus);
    assertThat(job.at("/gate/tasks_to_resubmit").asText()).isEqualTo(resubmit);
    assertThat(console.get("/job?name=" + JOB).body())
        .contains("id='gate'", ">" + outcome + "</span>", sentence);

    Command withoutIndex = site.asClient(status()).env("CHUNKWATCH_DATA", site.folder("no-index"));
    for (Command status : List.of(status(), withoutIndex)) {
      Command.Result result = status.run();
      assertThat(result.status()).as(result.err()).isEqualTo(exitStatus);
      assertThat(result.err().lines()).containsExactlyElementsOf(notes);
    }
  }

  /** With {@code --json}, standard error has just the sentences that the console calls notes. */
  private Command status() {
    return withoutScheduler(site.command("status", "--job", JOB, "--json"));
  }

  private void runTask(int array, int task, int first, int last, boolean succeeds) {
    Command run =
        succeeds
            ? site.submit(
                JOB,
                Python.CURRENT.executable(),
                Site.writer("arrays.py"),
                "task",
                site.folder(JOB))
            : site.submit(JOB, "false");
    Map<String, Object> slurm =
        Map.of(
            "SLURM_ARRAY_JOB_ID", array,
            "SLURM_JOB_ID", array + 1 + task,
            "SLURM_ARRAY_TASK_ID", task,
            "SLURM_ARRAY_TASK_COUNT", last - first + 1,
            "SLURM_ARRAY_TASK_MIN", first,
            "SLURM_ARRAY_TASK_MAX", last);
    assertThat(withoutScheduler(run).env(slurm).run().status()).isEqualTo(succeeds ? 0 : 1);
  }

  /** The array is made of variables alone, so a Slurm on this host must not be asked about it. */
  private Command withoutScheduler(Command command) {
    try {
      Path empty = Files.write(site.folder("no-slurm").resolve("slurm.conf"), new byte[0]);
      return command.env("SLURM_CONF", empty);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
