package dev.chunkwatch.cli.stack;

import com.yammer.metrics.core.Metric;
import com.yammer.metrics.core.MetricName;
import com.yammer.metrics.core.MetricsRegistryListener;
import com.yammer.metrics.core.Stoppable;
import dev.chunkwatch.cli.process.Jvm;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import kafka.server.BrokerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.properties.MetaPropertiesEnsemble;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.metrics.KafkaYammerMetrics;
import org.apache.kafka.storage.internals.log.LogManager;

/** A real, single-node KRaft broker in this process, on loopback and behind a secret. */
public final class EmbeddedBroker implements AutoCloseable {
  private static final String HOST = "127.0.0.1";
  private static final String USER = "chunkwatch";

  private final KafkaRaftServer server;

  /** Starts on the history in {@code folder}, or begins one there. */
  public EmbeddedBroker(Path folder, int port, String secret) throws Exception {
    if (!folder.resolve(MetaPropertiesEnsemble.META_PROPERTIES_NAME).toFile().exists()) {
      format(folder.toString());
    }
    KafkaYammerMetrics.defaultRegistry().addListener(new MeterStopper());
    server = new KafkaRaftServer(new KafkaConfig(config(folder, port, secret), false), Time.SYSTEM);
    server.startup();
  }

  /** An ordinary Kafka client file for a broker, unescaped so that kcat reads it too. */
  public static String clientProperties(int port, String secret) {
    return """
    bootstrap.servers=%s:%d
    security.protocol=SASL_PLAINTEXT
    sasl.mechanism=PLAIN
    sasl.jaas.config=%s;
    """
        .formatted(HOST, port, login(secret));
  }

  /**
   * Tries a loopback port, or with 0 finds a free one, and returns it.
   *
   * @throws IOException if it is taken
   */
  public static int freePort(int wanted) throws IOException {
    try (ServerSocket socket = new ServerSocket(wanted, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  /** The broker's logs, for which Kafka's server has no getter. */
  LogManager logs() throws ReflectiveOperationException {
    Field broker = KafkaRaftServer.class.getDeclaredField("broker");
    broker.setAccessible(true);
    return ((BrokerServer) ((scala.Option<?>) broker.get(server)).get()).logManager();
  }

  @Override
  public void close() {
    server.shutdown();
    server.awaitShutdown();
  }

  /** Each of the broker's hundreds of meters would wake a thread to average a rate for nobody. */
  private static final class MeterStopper implements MetricsRegistryListener {
    @Override
    public void onMetricAdded(MetricName name, Metric metric) {
      if (metric instanceof Stoppable meter) {
        meter.stop();
      }
    }

    @Override
    public void onMetricRemoved(MetricName name) {}
  }

  private static void format(String folder) throws Exception {
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
        .setNodeId(1)
        .setClusterId(Uuid.randomUuid().toString())
        .setControllerListenerName("CONTROLLER")
        .setDirectories(List.of(folder))
        .setMetadataLogDirectory(folder)
        .run();
  }

  private static Properties config(Path folder, int port, String secret) throws IOException {
    int controllerPort = freePort(0);
    String accepted = "%s user_%s=\"%s\";".formatted(login(secret), USER, secret);
    Properties config = new Properties();
    config.load(
        new StringReader(
            """
            process.roles=broker,controller
            node.id=1
            listeners=CLIENTS://%1$s:%2$d,CONTROLLER://%1$s:%3$d
            advertised.listeners=CLIENTS://%1$s:%2$d
            controller.quorum.voters=1@%1$s:%3$d
            controller.listener.names=CONTROLLER
            inter.broker.listener.name=CLIENTS
            listener.security.protocol.map=CLIENTS:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT
            sasl.enabled.mechanisms=PLAIN
            sasl.mechanism.inter.broker.protocol=PLAIN
            sasl.mechanism.controller.protocol=PLAIN
            listener.name.clients.plain.sasl.jaas.config=%4$s
            listener.name.controller.plain.sasl.jaas.config=%4$s
            auto.create.topics.enable=false

            # One node: nothing to replicate, and nobody to wait for.
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            share.coordinator.state.topic.replication.factor=1
            share.coordinator.state.topic.min.isr=1
            group.initial.rebalance.delay.ms=0
            controlled.shutdown.enable=false
            # Nobody reads these, and to register them slows the start.
            metric.reporters=
            metrics.jmx.exclude=.*
            # A transaction that follows another at once need not wait long for that one's end.
            add.partitions.to.txn.retry.backoff.ms=1
            group.coordinator.append.linger.ms=0

            # After a kill, the broker must outwait its own former session.
            broker.session.timeout.ms=2000
            broker.heartbeat.interval.ms=500

            # Each of these rewrites a file. With one replica the log's end is its high watermark,
            # and after a kill the other two only save reading a segment again.
            replica.high.watermark.checkpoint.interval.ms=86400000
            log.flush.offset.checkpoint.interval.ms=600000
            log.flush.start.offset.checkpoint.interval.ms=600000

            # After the clock has been set back, what the log holds is from the future.
            log.message.timestamp.after.max.ms=9223372036854775807

            # A stack may lie unused for months, and must not then read its log again.
            offsets.retention.minutes=5256000

            # Small enough for a login node and a home folder's quota.
            num.network.threads=1
            num.io.threads=%5$d
            background.threads=1
            group.coordinator.threads=1
            group.coordinator.background.threads=1
            log.cleaner.dedupe.buffer.size=16777216
            log.index.size.max.bytes=1048576
            log.segment.bytes=134217728
            log.roll.hours=24
            metadata.max.idle.interval.ms=0
            """
                .formatted(HOST, port, controllerPort, accepted, Jvm.areTasksScarce() ? 1 : 2)));
    config.put("log.dirs", folder.toString());
    return config;
  }

  private static String login(String secret) {
    return "org.apache.kafka.common.security.plain.PlainLoginModule required"
        + " username=\"%s\" password=\"%s\"".formatted(USER, secret);
  }
}
