package dev.chunkwatch.cli.cluster;

import static dev.chunkwatch.cli.cluster.Server.patiently;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Every role, with the least ACLs, while Kafka is away. The broker is frozen, which is the harder
 * case to notice; {@code -Dchunkwatch.cases=2} then also kills it.
 */
class OutageIT {
  private static final String TOKEN = "a-token-of-this-test-only";

  @AutoClose private final Deployment site = new Deployment("topics.partitions=1");
  private final Map<Server, Integer> ports = new LinkedHashMap<>();

  OutageIT() throws IOException {}

  @Test
  void everyRoleLogsAnOutageOnceAndIsNotReadyUntilItEnds() throws Exception {
    SecureBroker broker = new SecureBroker(site);
    for (String account : broker.accounts) {
      site.addAccount(account, broker.clientFile(account, SecureBroker.password(account)));
    }
    broker.grant(site.own(site.kafka(SecureBroker.ADMIN).admin()));
    site.chunkwatch(SecureBroker.ADMIN, "topics").output();
    startRoles();
    awaitAll(true);

    broker.server.signal("STOP");
    awaitAll(false);
    broker.server.signal("CONT");
    awaitAll(true);
    assertLogged(1);

    if (Integer.getInteger("chunkwatch.cases", 1) > 1) {
      broker.server.kill();
      awaitAll(false);
      broker.server.start();
      awaitAll(true);
      assertLogged(2);
    }
  }

  private void startRoles() throws IOException {
    Path token = Files.writeString(site.root.resolve("token"), TOKEN);
    Files.setPosixFilePermissions(token, PosixFilePermissions.fromString("rw-------"));
    String file = "notify.log.file=" + site.root.resolve("alerts.jsonl");
    start("monitor");
    start("revalidator");
    start("notifier", "--set", "notify.log.type=jsonl", "--set", file);
    start("console", "--token-file", token);
    start("agent");
    if (System.getProperty("user.name").equals("root")) {
      start("agent", "--site", site.folder("site"));
    }
    ports.keySet().forEach(Server::awaitReady);
  }

  private void start(String role, Object... flags) {
    int port = Deployment.freePort();
    List<Object> arguments = new ArrayList<>(List.of(role, "--http-port", port));
    arguments.addAll(List.of(flags));
    ports.put(site.start(role, arguments.toArray()), port);
  }

  private void awaitAll(boolean up) {
    ports.forEach(
        (role, port) ->
            patiently(role.toString())
                .untilAsserted(
                    () -> {
                      assertThat(ask(port, "/readyz").getResponseCode())
                          .as(role.log())
                          .isEqualTo(up ? 200 : 503);
                      assertThat(ask(port, "/metrics").getInputStream())
                          .asString(UTF_8)
                          .contains("chunkwatch_kafka_up " + (up ? 1 : 0));
                    }));
  }

  private void assertLogged(int outages) {
    for (Server role : ports.keySet()) {
      List<String> lines = role.log().lines().toList();
      assertThat(lines).filteredOn(line -> line.contains("is unreachable")).hasSize(outages);
      assertThat(lines).filteredOn(line -> line.contains("is reachable again")).hasSize(outages);
      assertThat(lines).noneMatch(line -> line.contains("try again: no answer"));
    }
  }

  private static HttpURLConnection ask(int port, String path) throws IOException {
    var request =
        (HttpURLConnection) URI.create("http://127.0.0.1:" + port + path).toURL().openConnection();
    request.setRequestProperty("Authorization", "Bearer " + TOKEN);
    return request;
  }
}
