package dev.chunkwatch.cli.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.cli.stack.EmbeddedBroker;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import dev.chunkwatch.testing.Receiver;
import java.io.IOException;
import java.io.StringReader;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real Alertmanager and Prometheus, with a real kill and what is in deploy/. */
class PrometheusIT {
  private static final Path RULES = Project.file("deploy/prometheus/rules.yml");
  private static final Path DASHBOARD = Project.file("deploy/grafana/dashboard.json");
  private static final Pattern METRIC = Pattern.compile("\\b(chunkwatch|jvm)_\\w+");
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String JOB = "paged";
  private static final int RESOLVE_TIMEOUT = 2;

  @AutoClose private final Receiver pager = new Receiver();
  @AutoClose private final Receiver deadReplica = new Receiver();
  @TempDir Path folder;

  @Test
  void promtoolAcceptsTheRulesAndTheConfiguration() {
    Path promtool = Project.program("promtool");

    Command.of(promtool, "test", "rules", RULES.resolveSibling("rules.test.yml")).output();
    Command.of(promtool, "check", "config", "--syntax-only", RULES.resolveSibling("prometheus.yml"))
        .output();
  }

  @Test
  void anIncidentFiresStaysFiringAndResolvesWhilePrometheusScrapes() throws Exception {
    Site site = Site.shared();
    String alertmanager = "127.0.0.1:" + EmbeddedBroker.freePort(0);
    String prometheus = "127.0.0.1:" + EmbeddedBroker.freePort(0);
    deadReplica.answer(body -> Receiver.Answer.SILENCE);
    Command notifier =
        site.asClient(site.command("notifier"))
            .with("--set", "notify.paged.type=alertmanager")
            .with("--set", "notify.paged.url=" + deadReplica.url() + ",http://" + alertmanager)
            .with("--set", "notify.paged.job=" + JOB)
            .with("--set", "notify.paged.resend=1s");
    Object[] writer = {
      Python.CURRENT.executable(),
      Site.example("swmr_killed.py"),
      site.folder(JOB),
      "--mode",
      "unflushed",
      "--pause",
      0
    };
    try (var unusedAlertmanager = startAlertmanager(alertmanager);
        var running = notifier.start();
        var unusedPrometheus = startPrometheus(prometheus, site, Polls.link(running))) {
      site.submit(JOB, writer).run();

      Polls.until(() -> assertThat(notified("firing")).contains("missing-close", "unflushed-swmr"));
      Instant timedOut = Instant.now().plusSeconds(RESOLVE_TIMEOUT + 1);
      Polls.until(
          () ->
              assertThat(get(alertmanager, "/api/v2/alerts?filter=severity%3Dcritical"))
                  .hasSize(2)
                  .allMatch(alert -> alert.at("/labels/job").asText().equals(JOB))
                  .allMatch(
                      alert -> Instant.parse(alert.get("updatedAt").asText()).isAfter(timedOut)));
      assertThat(notified("resolved")).isEmpty();

      assertAllThatIsDeployedIsMeasured(prometheus);

      site.submit(JOB, writer).with("--healthy").output();
      site.command("status", "--job", JOB, "--wait").output();
      Polls.until(
          () -> assertThat(notified("resolved")).contains("missing-close", "unflushed-swmr"));
      assertThat(get(alertmanager, "/api/v2/alerts")).isEmpty();
    }
  }

  @Test
  void aWarningThatBecameCriticalResolvesOnlyWithItsIncident() throws Exception {
    Site site = Site.shared();
    String job = "worse";
    String alertmanager = "127.0.0.1:" + EmbeddedBroker.freePort(0);
    Command notifier =
        site.asClient(site.command("notifier"))
            .with("--set", "notify.worse.type=alertmanager")
            .with("--set", "notify.worse.url=http://" + alertmanager)
            .with("--set", "notify.worse.job=" + job);
    Command writer =
        site.submit(
            job,
            List.of("--deadline", "4m"),
            Python.CURRENT.executable(),
            Site.writer("arrays.py"),
            "hang",
            site.folder(job));
    try (var unusedAlertmanager = startAlertmanager(alertmanager);
        var unusedNotifier = notifier.start();
        var run = writer.start()) {
      Polls.until(
          () ->
              assertThat(notified("firing", "warning"))
                  .contains("unflushed-swmr", "deadline-near"));
      run.process().destroy();
      Polls.until(() -> assertThat(notified("firing")).contains("missing-close", "unflushed-swmr"));
      assertThat(get(alertmanager, "/api/v2/alerts?filter=severity%3Dwarning"))
          .hasSize(2)
          .allMatch(alert -> alert.get("annotations").has("superseded_by"));
      assertThat(notified("resolved", "warning")).isEmpty();

      site.submit(job, "rm", site.folder(job).resolve("hung.h5")).output();

      Polls.until(
          () ->
              assertThat(notified("resolved", "warning"))
                  .contains("unflushed-swmr", "deadline-near"));
      Polls.until(() -> assertThat(get(alertmanager, "/api/v2/alerts")).isEmpty());
      assertThat(pager.accepted()).last().asString().contains("\"resolution\":");
    }
  }

  private static void assertAllThatIsDeployedIsMeasured(String prometheus) throws Exception {
    Set<String> named = metricsIn(Files.readString(RULES) + Files.readString(DASHBOARD));
    assertThat(named).hasSizeGreaterThan(10);
    String names = "http://" + prometheus + "/api/v1/label/__name__/values";
    Polls.until(() -> assertThat(metricsIn(Polls.get(names))).containsAll(named));
    assertThat(metricsIn(Files.readString(Project.file("docs/metrics.md"))))
        .containsAll(
            metricsIn(Polls.get(names)).stream().filter(n -> !n.startsWith("jvm")).toList());

    for (String query : JSON.readTree(DASHBOARD.toFile()).findValuesAsText("expr")) {
      String encoded = URLEncoder.encode(query.replace("$__rate_interval", "1m"), UTF_8);
      Polls.until(
          () ->
              assertThat(get(prometheus, "/api/v1/query?query=" + encoded).at("/data/result"))
                  .as(query)
                  .isNotEmpty());
    }
    Polls.until(
        () ->
            assertThat(get(prometheus, "/api/v1/rules").findValuesAsText("health"))
                .containsOnly("ok"));
  }

  private List<String> notified(String status) {
    return notified(status, "critical");
  }

  /** The kinds of alert of which Alertmanager has told its own receiver this. */
  private List<String> notified(String status, String severity) {
    return Site.lines(String.join("", pager.accepted())).stream()
        .flatMap(message -> message.get("alerts").valueStream())
        .filter(alert -> alert.get("status").asText().equals(status))
        .filter(alert -> alert.at("/labels/severity").asText().equals(severity))
        .map(alert -> alert.at("/labels/alertname").asText())
        .toList();
  }

  private Command.Running startAlertmanager(String address) throws IOException {
    String config =
        """
        global: {resolve_timeout: %ds}
        route: {receiver: pager, group_by: [incident], group_wait: 0s, group_interval: 1s}
        receivers: [{name: pager, webhook_configs: [{url: "%s"}]}]
        """
            .formatted(RESOLVE_TIMEOUT, pager.url());
    return Command.of(
            Project.program("prometheus-alertmanager"),
            "--config.file=" + Files.writeString(folder.resolve("alertmanager.yml"), config),
            "--storage.path=" + folder.resolve("alertmanager"),
            "--cluster.listen-address=",
            "--web.listen-address=" + address)
        .start();
  }

  private Command.Running startPrometheus(String address, Site site, String notifier)
      throws IOException {
    Properties stack = new Properties();
    stack.load(new StringReader(Files.readString(site.data().resolve("stack.properties"))));
    String config =
        """
        global: {scrape_interval: 2s, evaluation_interval: 2s}
        rule_files: ["%s"]
        scrape_configs:
          - job_name: chunkwatch
            authorization: {credentials_file: "%s"}
            static_configs: [{targets: ["%s"]}]
          - job_name: chunkwatch-notifier
            static_configs: [{targets: ["%s"]}]
        """
            .formatted(
                RULES,
                site.data().resolve("console.token"),
                "127.0.0.1:" + stack.getProperty("http.port"),
                notifier.replace("http://", ""));
    return Command.of(
            Project.program("prometheus"),
            "--config.file=" + Files.writeString(folder.resolve("prometheus.yml"), config),
            "--storage.tsdb.path=" + folder.resolve("prometheus"),
            "--web.listen-address=" + address)
        .start();
  }

  private static Set<String> metricsIn(String text) {
    return METRIC.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
  }

  private static JsonNode get(String address, String path)
      throws IOException, InterruptedException {
    return JSON.readTree(Polls.get("http://" + address + path));
  }
}
