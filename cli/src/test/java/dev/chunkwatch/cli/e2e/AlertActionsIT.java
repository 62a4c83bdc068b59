package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AlertActionsIT {
  private static final String JOB = "hung";

  private final Site site = Site.shared();
  private final Path out = site.folder(JOB);

  @Test
  void aHungJobIsLoggedWhileItHangsAndCancelledByItsCommand() throws IOException {
    Command earlierAttempt =
        site.submit(
                JOB,
                List.of("--deadline", "1h"),
                Python.CURRENT.executable(),
                Site.example("swmr_killed.py"),
                out)
            .with("--pause", 0);
    assertThat(earlierAttempt.env("SLURM_JOB_ID", 17).run().status()).isEqualTo(137);
    String cancel = "until [ -e go ]; do sleep 0.05; done; kill $CHUNKWATCH_PID; exit 7";
    Command hung =
        site.command("run", "--job", JOB, "--deadline", "1h", "--alert-log", "alerts.jsonl")
            .with("--on-alert", "unflushed-swmr=grep -q '\"warning\"' || exit 0; " + cancel)
            .with("--on-alert", "any=cat >>told.jsonl; echo ${LC_ALL-none} >locale")
            .with(Python.CURRENT.executable(), Site.writer("arrays.py"), "hang", out)
            .env(Map.of("SLURM_JOB_ID", 17, "SLURM_RESTART_COUNT", 1, "LC_ALL", "C"))
            .in(out);

    try (Command.Running run = hung.start()) {
      await().atMost(Site.TIMEOUT).until(() -> alertsIn("alerts.jsonl").size() == 1);
      await().atMost(Site.TIMEOUT).until(() -> alertsIn("told.jsonl").size() == 1);
      String follower = followerOf(run.process());
      for (String signal : List.of("TERM", "INT", "USR1", "USR2")) {
        Command.of("sh", "-c", "kill -s $0 $1", signal, follower).output();
      }
      Files.createFile(out.resolve("go"));
      Command.Result result = run.await();

      assertThat(result.status()).isEqualTo(143);
      assertThat(result.err()).contains("exited with status 7", "CRITICAL missing-close");
    }
    assertThat(alertsIn("alerts.jsonl"))
        .containsExactlyInAnyOrder(
            "unflushed-swmr warning hung.h5 2",
            "unflushed-swmr critical hung.h5 2",
            "missing-close critical hung.h5 2")
        .containsExactlyInAnyOrderElementsOf(alertsIn("told.jsonl"));
    assertThat(out.resolve("locale")).hasContent("C");
  }

  @Test
  void runKnowsEveryKind() {
    Command.Result result = site.command("run", "--on-alert", "close_hang=true", "true").run();

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains(" any, " + String.join(", ", AlertKind.ids()) + " (");
  }

  @ParameterizedTest
  @CsvSource({
    "--on-alert close-hang, UNUSED, a kind and a command",
    "--on-alert close=true, UNUSED, no kind 'close'",
    "--alert-log none/log, UNUSED, cannot write none/log",
    "--on-alert any=true, CHUNKWATCH_RECORD, chunkwatch ingest --follow"
  })
  void whatCouldTellNobodyIsRefusedBeforeTheJobStarts(String flags, String variable, String why) {
    Command run = site.command("run").with((Object[]) flags.split(" ", -1)).with("echo", "ran");

    Command.Result result = run.env(variable, out).in(out).run();

    assertThat(result).extracting("status", "out").containsExactly(2, "");
    assertThat(result.err()).hasLineCount(1).contains(why);
  }

  private static String followerOf(Process run) {
    Object[] files = run.children().map(child -> "/proc/" + child.pid() + "/cmdline").toArray();
    return Command.of("grep", "-l", "run-follower").with(files).output().replaceAll("\\D", "");
  }

  private List<String> alertsIn(String name) throws IOException {
    Path file = out.resolve(name);
    return Site.lines(Files.exists(file) ? Files.readString(file) : "").stream()
        .map(
            alert ->
                String.join(
                    " ",
                    alert.get("kind").asText(),
                    alert.get("severity").asText(),
                    Path.of(alert.get("path").asText()).getFileName().toString(),
                    alert.get("attempt").asText()))
        .toList();
  }
}
