package dev.chunkwatch.cli.cluster;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;

/** Processes of a test's own around one cluster. Each account has a client file and a spool. */
final class Deployment implements AutoCloseable {
  private static final Set<Integer> PORTS_GIVEN = new HashSet<>();

  final Path root;
  private final Deque<AutoCloseable> parts = new ArrayDeque<>();
  private final Set<String> accounts = new HashSet<>();

  Deployment(String... settings) throws IOException {
    root = Files.createTempDirectory("chunkwatch-cluster").toRealPath();
    Files.writeString(root.resolve("settings"), String.join("\n", settings));
  }

  /** Below the kernel's own range, so that no client takes it while its server is dead. */
  static synchronized int freePort() {
    while (true) {
      int port = ThreadLocalRandom.current().nextInt(20_000, 30_000);
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        if (PORTS_GIVEN.add(port)) {
          return socket.getLocalPort();
        }
      } catch (IOException taken) {
        // Try another.
      }
    }
  }

  static String get(String url) throws IOException {
    try (InputStream body = URI.create(url).toURL().openStream()) {
      return new String(body.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  <T extends AutoCloseable> T own(T part) {
    parts.push(part);
    return part;
  }

  void addAccount(String account, String clientProperties) throws IOException {
    accounts.add(account);
    Files.writeString(clientFile(account), clientProperties);
  }

  KafkaCluster kafka(String account) throws IOException {
    return new KafkaCluster(ClientFile.read(clientFile(account)), Topics.DEFAULT);
  }

  Command chunkwatch(String account, Object... arguments) {
    return as(account, Command.of(Project.file("chunkwatch")).with(arguments));
  }

  Command as(String account, Command command) {
    return command
        .env("CHUNKWATCH_KAFKA_CONFIG", clientFile(account))
        .env("CHUNKWATCH_CONFIG", root.resolve("settings"))
        .env("CHUNKWATCH_DATA", root.resolve("data"))
        .env("CHUNKWATCH_SPOOL", spool(account))
        .env("CHUNKWATCH_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
  }

  Server start(String account, Object... arguments) {
    return own(new Server(String.valueOf(arguments[0]), chunkwatch(account, arguments)));
  }

  Optional<ProcessHandle> agent(String account) throws IOException {
    return Agent.of(new Spool(spool(account)));
  }

  Path folder(String name) {
    try {
      return Files.createDirectories(root.resolve(name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** What the servers and agents have said, for a failure's message. */
  String logs() {
    String servers =
        parts.stream()
            .filter(Server.class::isInstance)
            .map(part -> ((Server) part).log())
            .collect(Collectors.joining("\n"));
    return servers + Command.of("sh", "-c", "tail -n 30 */agent.log").in(root).run().out();
  }

  @Override
  public void close() throws Exception {
    while (!parts.isEmpty()) {
      parts.pop().close();
    }
    for (String account : accounts) {
      agent(account).ifPresent(ProcessHandle::destroyForcibly);
    }
    Command.of("rm", "-rf", root).run();
  }

  private Path clientFile(String account) {
    return root.resolve(account + ".properties");
  }

  private Path spool(String account) {
    return root.resolve(account + "-spool");
  }
}
