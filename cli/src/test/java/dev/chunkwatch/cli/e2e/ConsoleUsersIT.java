package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.queries.access.PersonalTokens;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What two users see of each other in the console: nothing, even of a path that both wrote. */
class ConsoleUsersIT {
  /** Writes two files, and is killed with a third one open. */
  private static final String WRITER =
      """
      import h5py, os, sys
      for path in sys.argv[1:3]:
          with h5py.File(path, 'w') as f: f['x'] = range(1000)
      f = h5py.File(sys.argv[3], 'w'); f['x'] = range(100000); os.kill(os.getpid(), 9)
      """;

  private final Site site = Site.shared();
  private final ConsoleClient operator = ConsoleClient.of(site.readyLine());
  @TempDir Path out;

  @Test
  void eachUserSeesAndActsOnTheirOwnAlone() throws Exception {
    // Nothing is checked for a user who could not read it.
    Files.setPosixFilePermissions(out, PosixFilePermissions.fromString("rwxr-xr-x"));
    runAs("daemon", "apricot", "apricot-daemon");
    operator.await("/api/job?name=apricot", "/data/targets/intact", "2");
    runAs("nobody", "banana", "banana-nobody");
    operator.await("/api/alerts?job=banana&kind=overwritten", "/data/total", "1");
    ConsoleClient first = signIn("daemon");
    ConsoleClient second = signIn("nobody");
    String alert = killedWriter(first, "apricot").get("id").asText();
    killedWriter(second, "banana");
    String shared = keyOf("shared.h5");

    assertShowsOnly(first, "apricot", shared, "banana", "nobody");
    assertShowsOnly(second, "banana", shared, "apricot", "daemon");
    assertThat(operator.get("/target?key=" + shared).body()).contains("apricot", "banana");
    first.await("/api/target?key=" + shared, "/data/target/state", "unverified");
    first.await("/api/overview", "/data/jobs", "1");

    String own = keyOf("apricot-daemon.h5");
    for (String path : List.of("/api/job?name=", "/api/timeline?job=", "/api/target?key=")) {
      String name = path.contains("key") ? own : "apricot";
      var refused = second.get(path + name);
      assertThat(refused.statusCode()).isEqualTo(404);
      assertThat(refused.body().replace(name, "unknown"))
          .isEqualTo(second.get(path + "unknown").body());
    }
    for (String action : List.of("/api/acknowledge", "/api/resolve")) {
      assertThat(second.post(action, Map.of("id", alert)).statusCode()).isEqualTo(404);
    }
    assertThat(second.post("/api/revalidate", Map.of("key", own)).statusCode()).isEqualTo(404);
    assertThat(first.post("/api/revalidate", Map.of("key", shared)).statusCode()).isEqualTo(403);
    assertThat(first.post("/api/revalidate", Map.of("key", own)).statusCode()).isEqualTo(202);

    first.post("/api/acknowledge", Map.of("id", alert, "by", "somebody else"));
    first.await("/api/alerts?q=" + alert, "/data/items/0/acknowledged/by", "daemon");
    first.post("/api/resolve", Map.of("id", alert, "note", "rerun"));
    JsonNode closed = first.await("/api/alerts?state=resolved&q=" + alert, "/data/total", "1");
    assertThat(closed.at("/data/items/0/resolution").asText()).contains("daemon", "rerun");
  }

  private void assertShowsOnly(ConsoleClient user, String job, String key, String... others)
      throws Exception {
    user.await("/api/timeline?key=" + key, "/data/lanes/shown/0/writer/job", job);
    for (String route : List.of("alerts", "jobs", "targets", "job?name=" + job)) {
      assertThat(user.get("/" + route).body()).as(route).contains(job).doesNotContain(others);
      assertThat(user.get("/api/" + route).body()).as(route).contains(job).doesNotContain(others);
    }
    for (String path :
        List.of(
            "/",
            "/api/overview",
            "/target?key=" + key,
            "/api/target?key=" + key,
            "/api/report",
            "/api/timeline?job=" + job,
            "/api/timeline?key=" + key)) {
      var answer = user.get(path);
      assertThat(answer.statusCode()).as(path).isEqualTo(200);
      assertThat(answer.body()).as(path).doesNotContain(others);
    }
    user.await("/api/alerts?user=" + others[1], "/data/total", "0");
    user.await("/api/targets?q=" + others[0], "/data/total", "0");
  }

  private String keyOf(String file) {
    return operator
        .await("/api/targets?q=" + out.resolve(file), "/data/total", "1")
        .at("/data/items/0/key")
        .asText();
  }

  private static JsonNode killedWriter(ConsoleClient user, String job) {
    return user.await("/api/alerts?kind=missing-close", "/data/items/0/job", job)
        .at("/data/items/0");
  }

  /** A recording is of the user who owns it. */
  private void runAs(String user, String job, String name) {
    Path record = site.folder(job + "-recording");
    site.command("run", "--job", job, "--record", record, "--", Python.CURRENT.executable(), "-c")
        .with(WRITER, "shared.h5", name + ".h5", name + "-killed.h5")
        .in(out)
        .run();
    assumeTrue(Command.of("chown", "-R", user, record).run().status() == 0, "needs root");
    site.command("ingest", record).output();
  }

  private ConsoleClient signIn(String user) throws Exception {
    var tokens = new PersonalTokens(Files.readString(site.consoleKey()).strip());
    String token = tokens.sign(new Viewer(user, false), Instant.now().plusSeconds(3600));
    return new ConsoleClient(operator.origin(), token);
  }
}
