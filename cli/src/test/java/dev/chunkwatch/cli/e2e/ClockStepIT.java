package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The time of day is set back by two hours under a running stack, agent and command. */
class ClockStepIT {
  private static final String WRITE =
      """
      import h5py, os, sys
      file = h5py.File(sys.argv[1], 'w')
      file['x'] = range(100)
      file.flush()
      if 'killed' in sys.argv[1]:
          os.kill(os.getpid(), 9)
      file.close()
      """;

  @Test
  void allGoesOn() throws IOException {
    try (Site site = new Site()) {
      Path offset = Files.writeString(site.root.resolve("offset"), "+2h");
      Map<String, ?> faked = fakeTime(offset);
      try (var up = site.command("up", "--set", "revalidate.after=1s").env(faked).start();
          var agent = startAgent(site, up, faked)) {
        write(site, "before").output();
        site.settle("before").assertHealthy("before.h5");

        Path draft = Files.writeString(site.root.resolve("draft"), "+0");
        Files.move(draft, offset, StandardCopyOption.ATOMIC_MOVE);
        // It takes faketime up to a second to notice, and so does this job's end.
        site.submit("pause", "sleep", 2).output();

        write(site, "after").output();
        write(site, "killed").run();
        site.awaitAlert("killed", "missing-close");
        site.settle("after").assertHealthy("after.h5");
        assertThat(site.alerts("pause")).isEmpty();
        assertThat(up.err() + agent.err()).isEmpty();
      }

      // The next stack finds a log from the future.
      site.up();
      write(site, "restarted").output();
      site.settle("restarted").assertHealthy("restarted.h5");
    }
  }

  @Test
  void aTimeOutComesInTime() throws IOException {
    Site site = Site.shared();
    Path offset = Files.writeString(site.folder("endless").resolve("offset"), "+2h");
    Command status = site.command("status", "--job", "endless", "--wait", "--timeout", "4s");
    try (var job = site.submit("endless", "sleep", 600).start()) {
      await()
          .atMost(Site.TIMEOUT)
          .until(() -> site.command("status", "--job", "endless").run().status() == 3);
      try (var waiting = status.env(fakeTime(offset)).within(Site.TIMEOUT).start()) {
        OwnFailuresIT.awaitConnection(waiting.process().pid());

        Files.writeString(offset, "+0");

        assertThat(waiting.await().status()).isEqualTo(3);
      }
      assertThat(job.process().isAlive()).isTrue();
    }
  }

  private static Command.Running startAgent(Site site, Command.Running up, Map<String, ?> faked) {
    await().atMost(Site.TIMEOUT).until(() -> up.out().startsWith("ready"));
    Command.Running agent = site.asClient(site.command("agent")).env(faked).start();
    await().atMost(Site.TIMEOUT).until(() -> agent.out().startsWith("ready"));
    return agent;
  }

  private static Command write(Site site, String job) {
    Path file = site.folder(job).resolve(job + ".h5");
    return site.submit(job, Python.CURRENT.executable(), "-c", WRITE, file);
  }

  /** Has a process add what a file says to the time of day. */
  private static Map<String, ?> fakeTime(Path offset) {
    String library =
        Command.of(Project.program("faketime"), "-m", "-f", "+0", "printenv", "LD_PRELOAD")
            .output();
    return Map.of(
        "LD_PRELOAD", library.strip(),
        "FAKETIME_TIMESTAMP_FILE", offset,
        "FAKETIME_CACHE_DURATION", 1,
        "FAKETIME_DONT_FAKE_MONOTONIC", 1,
        "FAKETIME_FORCE_MONOTONIC_FIX", 0,
        "NO_FAKE_STAT", 1);
  }
}
