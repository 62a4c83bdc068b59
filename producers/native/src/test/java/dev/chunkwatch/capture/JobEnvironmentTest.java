package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobEnvironmentTest extends RunTestBase {
  @ParameterizedTest
  @CsvSource({"3, 90", "N/A, 93", "'', 90"})
  void slurmTellsATaskFromAJobThatATaskSubmitted(String index, String job) throws IOException {
    Files.writeString(out.resolve("squeue"), "#!/bin/sh\necho " + index + "\n")
        .toFile()
        .setExecutable(true);

    Command run = inTask(runAndLeave("printenv", "CHUNKWATCH_JOB", "SLURM_ARRAY_TASK_ID"));

    assertThat(run.env("PATH", out + ":" + System.getenv("PATH")).output().lines())
        .containsExactly(job, "3");
  }

  @ParameterizedTest
  @CsvSource({
    "SLURM_JOB_ID=200 SLURM_CLUSTER_NAME=west, 200, west",
    "-u LD_PRELOAD SLURM_JOB_ID=200 SLURM_CLUSTER_NAME=west, 200, west",
    "SLURM_JOB_ID=200 SLURM_ARRAY_JOB_ID=200, 200, east",
    "-u SLURM_CLUSTER_NAME, split, east"
  })
  void aSubmittedJobLeavesItsSubmittersRun(String changes, String job, String cluster) {
    Command run =
        runAndLeave("--job", "split", "env")
            .with((Object[]) changes.split(" ", -1))
            .with(program(), "--wait", 0, "printenv", "CHUNKWATCH_JOB", "CHUNKWATCH_CLUSTER");

    assertThat(inTask(run).output().lines()).containsExactly(job, cluster);
  }

  @Test
  void withoutACookieThePbsScriptsProcessNamesItsExecution() {
    Command script =
        inSpool(Command.of("sh", "-c", "for _ in 1 2; do \"$@\"; done", "sh", program()))
            .with("--wait", 0, "printenv", "CHUNKWATCH_EXECUTION")
            .env("PBS_JOBID", "7.head");

    List<String> first = script.output().lines().toList();
    List<String> rerun = script.output().lines().toList();

    assertThat(first).containsExactly(first.get(0), first.get(0));
    assertThat(rerun).hasSize(2).doesNotContain(first.get(0));
  }

  private static Command inTask(Command run) {
    return run.env("SLURM_CLUSTER_NAME", "east")
        .env("SLURM_JOB_ID", 93)
        .env("SLURM_JOB_END_TIME", 4_000_000_000L)
        .env("SLURM_ARRAY_JOB_ID", 90)
        .env("SLURM_ARRAY_TASK_ID", 3);
  }
}
