package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.MailServer;
import dev.chunkwatch.testing.MailServer.Mail;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The owners of jobs that are really killed hear of it once: by mail, or by their own command. */
class OwnersIT {
  private static final int TASKS = 200;
  private static final int WAVE = 50;
  private static final String USER = "nobody";

  /** Without a site's agent, each task would start an agent of its own. */
  @AutoClose private static SiteNode node;

  private static Path out;

  @TempDir Path folder;
  @AutoClose private final MailServer server = new MailServer();

  @BeforeAll
  static void prepareNode() throws IOException {
    node = new SiteNode(Site.shared());
    out = node.installed.folderOf(USER, "out");
    Command.of(node.script("prolog"))
        .env("SLURM_JOB_UID", Command.of("id", "-u", USER).output().strip())
        .output();
    Command.of(Project.program("h5cc"), "-shlib", Site.writer("light_task.c"), "-o", "task")
        .in(out)
        .output();
  }

  /** The waits are far shorter than the time between waves, so they do not make it one mail. */
  @Test
  void anArrayKilledAtItsWallTimeIsOneMail() throws IOException {
    Site site = Site.shared();
    Command notifier = notifier(site, "array", "notify.array.job = wall*");
    try (var running = notifier.start()) {
      Polls.link(running);
      killAtWallTime("wall", 0, WAVE);
      Polls.until(() -> assertThat(server.mails()).isNotEmpty());
      killAtWallTime("wall", WAVE, 2 * WAVE);
      running.process().destroy();
      running.await();
    }
    killAtWallTime("wall", 2 * WAVE, 3 * WAVE);
    try (var unused = notifier.start()) {
      killAtWallTime("wall", 3 * WAVE, TASKS);
      // Any more mail about the array would come before this job's, or with it.
      killAtWallTime("wall-next", 0, 1);
      Polls.until(() -> assertThat(server.mails()).last().asString().contains("wall-next"));
    }

    List<Mail> mails = server.mailsTo(USER);
    assertThat(mails).hasSize(2);
    assertThat(mails.get(0).subject()).contains("CRITICAL in job wall: missing-close");
    assertThat(mails.get(0).body())
        .contains(
            "Verdict: ", "\n  chunkwatch salvage " + out.resolve("wall-"), "status --job=wall");
    assertThat(mails.get(1).subject()).contains("in job wall-next:", "1 file");
  }

  @Test
  void aSilenceHoldsMailUntilItEndsButNotTheArchiveOrTheGate() throws IOException {
    Site site = Site.shared();
    Path log = folder.resolve("alerts.jsonl");
    Command notifier =
        notifier(
            site,
            "quiet",
            "notify.quiet.job = quiet*\nnotify.kept.type = jsonl\nnotify.kept.job = quiet\nnotify.kept.file = "
                + log);
    Command.Result endless = site.command("silence", "--job", "quiet").run();
    assertThat(endless.status()).isEqualTo(2);
    assertThat(endless.err()).contains("a silence must end");
    String made = site.command("silence", "--for", "1h", "--job", "quiet", "--json").output();
    String id = Site.lines(made).get(0).get("id").asText();

    try (var unused = notifier.start()) {
      killAtWallTime("quiet", 0, 1);
      killAtWallTime("quiet-not", 0, 1);
      Polls.until(() -> assertThat(server.mails()).isNotEmpty());
      Polls.until(() -> assertThat(Files.readString(log)).contains("missing-close"));
      assertThat(node.command(USER, "status", "--job", "quiet").run().status()).isOne();
      assertThat(site.command("silence").output()).contains(id + "  until ", "job quiet");
      assertThat(server.mails()).hasSize(1);

      site.command("silence", "--end", id).output();
      Polls.until(() -> assertThat(server.mails()).hasSize(2));
    }

    assertThat(server.mails())
        .extracting(mail -> mail.subject().replaceAll(".* job |:.*", ""))
        .containsExactly("quiet-not", "quiet");
    assertThat(site.command("silence", "--list").output()).doesNotContain(id);
  }

  @Test
  void aCommandRunsOnceForEachAlertThroughRestartsOfTheFollowerAndTheAgent() throws IOException {
    Path told = out.resolve("told.jsonl");
    Command follower =
        node.command(USER, "alerts", "--follow", "--job", "hooked")
            .with("--on-alert", "missing-close=cat >>" + told);
    killAtWallTime("hooked", 0, 1);
    try (var unused = follower.start()) {
      Polls.until(() -> assertThat(tasksIn(told)).contains("0"));
    }
    killAtWallTime("hooked", 1, 2);
    try (var running = follower.start()) {
      Polls.until(() -> assertThat(tasksIn(told)).contains("1"));
      node.stop();
      node.start();
      killAtWallTime("hooked", 2, 3);
      Polls.until(() -> assertThat(tasksIn(told)).as(running.err()).contains("2"));
    }

    assertThat(tasksIn(told)).containsExactly("0", "1", "2");
  }

  private Command notifier(Site site, String name, String more) throws IOException {
    String interval = "notify.%s.group-interval = 1s\n".formatted(name);
    Path settings =
        Files.writeString(
            folder.resolve("settings"), server.settings(name, "1s") + interval + more);
    return site.asClient(site.command("notifier")).env("CHUNKWATCH_CONFIG", settings);
  }

  /** Starts these tasks of an array, and once all are warned, signals them as Slurm would. */
  private static void killAtWallTime(String job, int from, int to) {
    List<Command.Running> runs = new ArrayList<>();
    try {
      IntStream.range(from, to).forEach(task -> runs.add(task(job, task).start()));
      awaitAlerts(job, "deadline-near", to);
      runs.forEach(run -> run.process().destroy());
      runs.forEach(run -> assertThat(run.await().status()).isEqualTo(128 + 15));
    } finally {
      runs.forEach(Command.Running::close);
    }
    awaitAlerts(job, "missing-close", to);
  }

  private static Command task(String job, int task) {
    int array = 1000 * (1 + Math.floorMod(job.hashCode(), 1000));
    return node.command(USER, "run", "--job", job, "--", out.resolve("task"))
        .with(out.resolve(job + "-" + task + ".h5"))
        .env(
            Map.of(
                "SLURM_JOB_ID",
                array + task + 1,
                "SLURM_ARRAY_JOB_ID",
                array,
                "SLURM_ARRAY_TASK_ID",
                task,
                "SLURM_ARRAY_TASK_COUNT",
                TASKS,
                "SLURM_ARRAY_TASK_MIN",
                0,
                "SLURM_ARRAY_TASK_MAX",
                TASKS - 1,
                "SLURM_JOB_END_TIME",
                Instant.now().getEpochSecond() + 120));
  }

  private static void awaitAlerts(String job, String kind, int count) {
    Polls.until(
        () ->
            assertThat(
                    Site.shared().alerts(job).stream()
                        .filter(alert -> alert.get("kind").asText().equals(kind))
                        .count())
                .as(kind)
                .isEqualTo(count));
  }

  private static List<String> tasksIn(Path file) throws IOException {
    String text = Files.readString(file);
    return Site.lines(text.substring(0, text.lastIndexOf('\n') + 1)).stream()
        .map(alert -> alert.get("task"))
        .map(JsonNode::asText)
        .toList();
  }
}
