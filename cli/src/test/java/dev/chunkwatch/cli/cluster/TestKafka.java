package dev.chunkwatch.cli.cluster;

import dev.chunkwatch.cli.stack.EmbeddedBroker;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.common.utils.internals.AppInfoParser;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.kafka.KafkaContainer;

/** The brokers that a test can run against. */
public enum TestKafka {
  EMBEDDED {
    @Override
    public Started start(Path data) throws Exception {
      int port = Deployment.freePort();
      String secret = UUID.randomUUID().toString();
      return new Started(
          new EmbeddedBroker(data, port, secret), EmbeddedBroker.clientProperties(port, secret));
    }
  },
  /** Apache's own image, of our client's version. */
  CONTAINER {
    @Override
    public Started start(Path data) {
      KafkaContainer container = new KafkaContainer("apache/kafka:" + AppInfoParser.getVersion());
      container.start();
      return new Started(container, "bootstrap.servers=" + container.getBootstrapServers() + "\n");
    }
  };

  public record Started(AutoCloseable broker, String clientFile) {}

  public abstract Started start(Path data) throws Exception;

  /** The container only where Docker runs. */
  public static List<TestKafka> available() {
    return DockerClientFactory.instance().isDockerAvailable()
        ? List.of(values())
        : List.of(EMBEDDED);
  }
}
