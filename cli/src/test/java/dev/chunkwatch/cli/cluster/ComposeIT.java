package dev.chunkwatch.cli.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;

/** Gives the Compose file's listeners and logins to a real broker on loopback, without Docker. */
class ComposeIT {
  private final String inside = UUID.randomUUID().toString();
  private final String host = UUID.randomUUID().toString();
  private final int insidePort = Deployment.freePort();
  private final int hostPort = Deployment.freePort();

  @Test
  void neitherPasswordHasADefault() {
    assertThat(compose("", host).run().err()).contains("KAFKA_PASSWORD is missing a value");
    assertThat(compose(inside, "").run().err()).contains("KAFKA_HOST_PASSWORD is missing a value");
  }

  @Test
  void eachListenerTakesOnlyItsOwnPassword() throws Exception {
    JsonNode file = new ObjectMapper().readTree(compose(inside, host).output());
    String containers = onLoopback(file.at("/configs/client.properties/content").asText());
    String onHost =
        containers.replace(":" + insidePort, ":" + hostPort).replace("\"chunkwatch\"", "\"host\"");
    try (Deployment site = new Deployment()) {
      Brokers.start(site, 1, id -> listenersIn(file.at("/services/kafka/environment")));

      Server.patiently("the broker").ignoreExceptions().until(() -> brokers(site, containers) == 1);
      assertThat(brokers(site, onHost.replace(inside, host))).isEqualTo(1);
      for (String wrong : new String[] {onHost, containers.replace(inside, host)}) {
        assertThatThrownBy(() -> brokers(site, wrong))
            .hasMessageContaining("Authentication failed");
      }
    }
  }

  private static int brokers(Deployment site, String clientFile) throws Exception {
    site.addAccount("client", clientFile + "\nschema.registry.url=\n");
    try (Admin admin = site.kafka("client").admin()) {
      return admin.describeCluster().nodes().get().size();
    }
  }

  /** Kafka's image turns the variable KAFKA_A_B into the setting a.b. */
  private String listenersIn(JsonNode variables) {
    return variables
        .propertyStream()
        .filter(variable -> variable.getKey().matches(".*(LISTENER|SASL).*"))
        .map(
            variable ->
                variable
                        .getKey()
                        .replaceFirst("KAFKA_", "")
                        .replace('_', '.')
                        .toLowerCase(Locale.ROOT)
                    + "="
                    + onLoopback(variable.getValue().asText()))
        .collect(Collectors.joining("\n"));
  }

  private String onLoopback(String text) {
    return text.replace("://:9093", "://@")
        .replaceAll("(kafka)?:19092", "127.0.0.1:" + insidePort)
        .replaceAll("(127.0.0.1)?:9092", "127.0.0.1:" + hostPort);
  }

  private static Command compose(String password, String hostPassword) {
    return Command.of(Project.program("docker-compose"))
        .with("--file", Project.file("deploy/docker/compose.yaml"), "config", "--format", "json")
        .env("KAFKA_PASSWORD", password)
        .env("KAFKA_HOST_PASSWORD", hostPassword);
  }
}
