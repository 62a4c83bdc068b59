package dev.chunkwatch.cli.cluster;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.metadata.storage.Formatter;

/** Starts Kafka's own main class, a process for each broker. Each is a controller too. */
final class Brokers {
  private Brokers() {}

  /** {@code own} gives a broker's listeners, among them {@code CONTROLLER://@}, by its number. */
  static List<Server> start(Deployment site, int count, IntFunction<String> own) throws Exception {
    List<String> controllers =
        Stream.generate(() -> "127.0.0.1:" + Deployment.freePort()).limit(count).toList();
    String voters =
        IntStream.range(0, count)
            .mapToObj(id -> id + "@" + controllers.get(id))
            .collect(Collectors.joining(","));
    String cluster = Uuid.randomUuid().toString();
    List<Server> brokers = new ArrayList<>();
    for (int id = 0; id < count; id++) {
      String folder = site.folder("broker-" + id).toString();
      new Formatter()
          .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
          .setNodeId(id)
          .setClusterId(cluster)
          .setControllerListenerName("CONTROLLER")
          .setDirectories(List.of(folder))
          .setMetadataLogDirectory(folder)
          .run();
      String common =
          """
          process.roles=broker,controller
          node.id=%d
          log.dirs=%s
          controller.quorum.voters=%s
          controller.listener.names=CONTROLLER
          auto.create.topics.enable=false
          offsets.topic.replication.factor=%4$d
          offsets.topic.num.partitions=%4$d
          transaction.state.log.replication.factor=%4$d
          transaction.state.log.num.partitions=%4$d
          transaction.state.log.min.isr=%5$d
          group.initial.rebalance.delay.ms=0
          broker.session.timeout.ms=4000
          broker.heartbeat.interval.ms=500
          num.network.threads=1
          num.io.threads=2
          log.cleaner.dedupe.buffer.size=16777216
          log.index.size.max.bytes=1048576
          metadata.max.idle.interval.ms=0
          """
              .formatted(id, folder, voters, count, count / 2 + 1);
      String listeners = own.apply(id).replace("://@", "://" + controllers.get(id));
      Path file = Files.writeString(Path.of(folder + ".properties"), common + listeners);
      brokers.add(site.own(new Server("broker-" + id, kafka(file))));
    }
    return brokers;
  }

  /** With the launcher's class path, for which there is an archive of classes. */
  private static Command kafka(Path configuration) {
    String script =
        """
        printf -v classpath %s: "$1"/libraries/*.jar
        exec "$0" -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xlog:disable \\
          -XX:SharedArchiveFile="$1/stack.jsa" -Dorg.slf4j.simpleLogger.defaultLogLevel=error \\
          -cp "$classpath$1/*" kafka.Kafka "$2"
        """;
    return Command.of("bash", "-c", script, jdk("java"))
        .with(Project.file("cli/target/dist/lib"), configuration)
        .env("LC_ALL", "C.UTF-8");
  }

  static Path jdk(String program) {
    return Path.of(System.getProperty("java.home"), "bin", program);
  }
}
