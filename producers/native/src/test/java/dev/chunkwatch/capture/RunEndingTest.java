package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code run} exits with the job's status, or dies of the same signal. */
class RunEndingTest extends RunTestBase {
  /** Java reports a signal as 128 + N, and Python as -N. */
  @ParameterizedTest
  @CsvSource({"kill -TERM $$, -15", "kill -KILL $$, -9", "kill -SEGV $$, -11", "exit 143, 143"})
  void itEndsAsTheJobDid(String job, String returnCode) {
    var caller =
        Python.CURRENT
            .command("-c", "import subprocess, sys; print(subprocess.call(sys.argv[1:]))")
            .with(program(), "--wait", 0, "bash", "-c", "ulimit -c 0; " + job);

    assertThat(inSpool(caller).output().strip()).isEqualTo(returnCode);
  }

  @ParameterizedTest
  @CsvSource({
    "kill -INT 0; exec sleep 60, 1",
    "trap \"exit 0\" INT; kill -INT 0; sleep 60, 1 2 done",
    "true, 1 2 done"
  })
  void anInterruptStopsALoopUnlessTheJobHandlesIt(String job, String rounds) {
    String printed = loop("0", job).run().out();

    assertThat(printed.strip().replace('\n', ' ')).isEqualTo(rounds);
  }

  @Test
  void anInterruptDuringTheWaitForShippingStopsALoop() {
    try (var loop = loop("10m", "true").start()) {
      await().until(() -> !all(Entry.RunEnded.class).isEmpty());

      Command.of("bash", "-c", "kill -INT -- -$0", loop.process().pid()).output();

      assertThat(loop.await().out()).isEqualTo("1\n");
    }
  }

  @Test
  void killingItKillsTheJob() {
    try (var run = runAndLeave("sh", "-c", "echo $$; exec sleep 600").start()) {
      await().until(() -> run.out().endsWith("\n"));
      int job = Integer.parseInt(run.out().strip());

      run.process().destroyForcibly();

      await().until(() -> ProcessStat.of(job).map(ProcessStat::zombie).orElse(true));
    }
  }

  private Command loop(String wait, String job) {
    String script = "for i in 1 2; do echo $i; \"$0\" --wait $1 bash -c \"$2\"; done; echo done";
    return inSpool(
        Command.of("env", "--default-signal", "setsid", "bash", "-c", script)
            .with(program(), wait, job));
  }
}
