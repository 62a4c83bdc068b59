package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The console as scripts use it, and the commands {@code console} and {@code acknowledge}. */
class ConsoleApiIT {
  @Test
  void theApiTellsOfAnIncidentAndBothItAndTheCommandAcknowledge() throws Exception {
    Site site = Site.shared();
    ConsoleClient console = ConsoleClient.of(site.readyLine());
    killWriter(site, "api-swmr");

    JsonNode job = console.await("/api/job?name=api-swmr", "/data/targets/incomplete", "1");
    assertThat(job.at("/data/state").asText()).isEqualTo("failed");
    assertThat(job.at("/data/bytes_at_risk").asLong()).isEqualTo(4 * 65_536);
    String key =
        console
            .await("/api/targets?job=api-swmr", "/data/total", "1")
            .at("/data/items/0/key")
            .asText();
    JsonNode target =
        console.await("/api/target?key=" + key, "/data/verdict/outcome", "incomplete");
    assertThat(target.at("/data/next/command").asText()).startsWith("chunkwatch salvage ");
    console.await("/api/timeline?job=api-swmr", "/data/lanes/shown/0/fate", "killed");
    console.await("/api/timeline?key=" + key, "/data/flushing/losses/0/bytes", "262144");
    JsonNode health = console.await("/api/health", "/data/monitors/0/partitions/2", "2");
    assertThat(health.at("/data/agents")).isNotEmpty();

    Path folder = site.folder("api-swmr");
    Command filtered = site.command("alerts", "--json", "--path=.", "--since=1h", "--state=firing");
    assertThat(Site.lines(filtered.with("--kind=unflushed-swmr").in(folder).output()))
        .map(each -> each.get("kind").asText() + " of " + each.get("job").asText())
        .containsExactly("unflushed-swmr of api-swmr");
    console.await("/api/alerts?kind=unflushed-swmr&path=" + folder, "/data/total", "1");
    JsonNode report =
        Site.lines(site.command("report", "--by=kind", "--path", folder, "--json").output()).get(0);
    assertThat(report.get("groups")).hasSize(2);
    assertThat(report.at("/total/incidents").asInt()).isOne();
    assertThat(report.at("/total/bytes_lost").asLong()).isEqualTo(4 * 65_536);
    console.await(
        "/api/report?by=kind&path=" + folder, answer -> answer.get("data").equals(report));
    assertThat(console.get("/api/alerts?kind=bad").body()).contains("kind is one of agent-lost");

    JsonNode alert = target.at("/data/alerts/0");
    String id = alert.get("id").asText();
    assertThat(console.post("/api/acknowledge", Map.of("id", id, "by", "script")).statusCode())
        .isEqualTo(202);
    console.await("/api/alerts?q=" + id, "/data/items/0/acknowledged/by", "script");

    Command incident = site.command("acknowledge", alert.get("incident").asText());
    List<JsonNode> taken = Site.lines(incident.with("--note", "rerunning", "--json").output());
    assertThat(taken).hasSize(2).containsExactlyInAnyOrderElementsOf(site.alerts("api-swmr"));
    assertThat(taken)
        .map(each -> each.at("/acknowledged/note").asText())
        .containsExactlyInAnyOrder("", "rerunning");
    assertThat(site.command("replay", "--job", "api-swmr", "--json").output())
        .contains("rerunning");
    assertThat(site.command("acknowledge", "unheard-of").run().err())
        .contains("no alert or incident has the id")
        .hasLineCount(1);

    assertThat(console.post("/api/acknowledge", Map.of("id", id, "by", " ")).statusCode())
        .isEqualTo(400);
    assertThat(console.post("/api/revalidate", Map.of("key", "target::/never/seen")).statusCode())
        .isEqualTo(404);
    assertThat(console.get("/api/targets?state=fine").body()).contains("state is one of damaged");
    assertThat(console.get("/api/jobs?page=0").statusCode()).isEqualTo(400);
    assertThat(console.get("/job?name=unheard-of").body()).contains("No job named");
    assertThat(console.get("/metrics").body()).contains("chunkwatch_events_total");
  }

  @Test
  void aConsoleOfItsOwnStartsALeanStackAndIsHonestThroughAnOutage() throws Exception {
    try (Site site = new Site()) {
      Path classes = site.folder("classes");
      String logging = "-XX:TieredStopAtLevel=1 -Xlog:class+load:file=" + classes + "/%p";
      try (var running = site.command("console").env("CHUNKWATCH_JAVA_OPTS", logging).start()) {
        ConsoleClient console =
            ConsoleClient.of(Browser.patiently().until(running::out, out -> out.contains("\n")));
        Path token = site.data().resolve("console.token");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(token)))
            .isEqualTo("rw-------");
        assertThat(site.data().resolve("client.properties"))
            .content()
            .doesNotContain(console.token());
        assertThat(console.get("/").body()).contains("No job has been watched yet");
        assertThat(classesOfTheStack(classes, running.process().pid()))
            .contains("KafkaRaftServer")
            .doesNotContain("javalin", "jetty", "prometheus");

        killWriter(site, "before");
        console.await("/api/jobs", "/data/total", "1");
        site.command("down").output();
        JsonNode stale = console.await("/api/jobs", "/freshness/state", "stale");
        assertThat(stale.at("/data/items/0/name").asText()).isEqualTo("before");
        assertThat(console.get("/").body()).contains("This is how things stood at");
        assertThat(console.get("/readyz").statusCode()).isEqualTo(503);

        assertThat(ConsoleClient.of(site.up()).token()).isEqualTo(console.token());
        killWriter(site, "after");
        console.await("/api/jobs", "/data/total", "2");
        console.await("/api/jobs", "/freshness/state", "live");
      }
    }
  }

  private static String classesOfTheStack(Path logs, long console) throws Exception {
    try (Stream<Path> all = Files.list(logs)) {
      List<Path> others = all.filter(log -> !log.endsWith(Long.toString(console))).toList();
      assertThat(others).hasSize(1);
      return Files.readString(others.get(0));
    }
  }

  private static void killWriter(Site site, String job) {
    site.submit(job, Python.CURRENT.executable(), Site.example("swmr_killed.py"), site.folder(job))
        .with("--mode", "unflushed", "--blocks", 4, "--pause", 0)
        .run();
  }
}
