package dev.chunkwatch.cli.kafka;

import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.process.Jvm;
import dev.chunkwatch.cli.process.KafkaClock;
import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.cli.stack.InProcessStack;
import dev.chunkwatch.cli.stack.StackControl;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.kafka.kept.KeptEventLog;
import dev.chunkwatch.queries.access.QueryClient;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.KafkaSource;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.site.SiteClient;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * A command's way to Kafka: a client file, or else the site's agent, or else the embedded stack,
 * which this keeps running.
 */
public final class Connection implements Closeable {
  private final @Nullable DataFolder data;
  private Closeable stackLease;

  /** Null if questions go through the site's agent. */
  private volatile @Nullable KafkaCluster cluster;

  private final @Nullable SiteClient site;

  private Connection(KafkaCluster cluster, @Nullable DataFolder data, Closeable stackLease) {
    this.cluster = cluster;
    this.data = data;
    this.stackLease = stackLease;
    site = null;
  }

  private Connection(SiteClient site) {
    this.site = site;
    data = null;
    stackLease = () -> {};
  }

  public static Connection open(Settings settings) throws IOException, InterruptedException {
    return open(settings, true);
  }

  /** For an agent, which has too small a heap to run the embedded stack in its own process. */
  public static Connection openForAgent(Settings settings)
      throws IOException, InterruptedException {
    return open(settings, false);
  }

  /** With the settings of the settings file only. */
  public static Connection open() throws IOException, InterruptedException {
    return open(Configuration.load(List.of()));
  }

  private static Connection open(Settings settings, boolean mayHost)
      throws IOException, InterruptedException {
    KafkaClock.install();
    Optional<Path> cluster = Environment.clusterFile();
    if (cluster.isPresent()) {
      Topics topics = new Topics(settings.get(Configuration.TOPIC_PREFIX));
      return new Connection(onCluster(cluster.get(), topics), null, () -> {});
    } else if (Environment.site().isPresent()) {
      return new Connection(new SiteClient(Environment.site().get()));
    }
    DataFolder data = DataFolder.prepare();
    Closeable stackLease =
        mayHost && Jvm.areTasksScarce()
            ? new InProcessStack(data, settings)
            : new StackControl(data).use();
    try {
      return new Connection(data.cluster(), data, stackLease);
    } catch (IOException | RuntimeException e) {
      stackLease.close();
      throw e;
    }
  }

  /** Refuses where only the site's agent has a credential. */
  public KafkaCluster cluster() {
    if (cluster == null) {
      throw new Refusal(
          "this command needs a Kafka credential, which the site's agent does not lend; set"
              + " CHUNKWATCH_KAFKA_CONFIG to a client file");
    }
    return cluster;
  }

  public Topics topics() {
    return cluster().topics();
  }

  public boolean isEmbedded() {
    return data != null;
  }

  /**
   * Where Kafka is now. An embedded stack may have gone, or come back on another port, and a
   * cluster's client file may have a new password.
   */
  public KafkaCluster reconnect() {
    try {
      if (data != null && !Files.isDirectory(data.path())) {
        // The folder was deleted, and with it the lease that kept the stack running.
        stackLease.close();
        stackLease = new StackControl(DataFolder.prepare()).use();
        cluster = data.cluster();
      } else if (data != null) {
        new StackControl(data).ensureLive();
        cluster = data.cluster();
      } else {
        Path file = Environment.clusterFile().orElseThrow();
        // Keep the cluster if the file is unchanged, and with it the cached schemas.
        if (!cluster().hasClientFile(ClientFile.read(file))) {
          cluster = onCluster(file, topics());
        }
      }
      return cluster();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Refusal("interrupted", e);
    }
  }

  /**
   * Where questions are answered from: the site's agent, the data folder's query service, or else
   * Kafka itself.
   */
  public RecordSource records() {
    if (site != null) {
      return site;
    }
    try {
      return new QueryClient(cluster(), new DataFolder(Environment.dataFolder()).queryFolders());
    } catch (IOException | Refusal noDataFolder) {
      return new KafkaSource(cluster());
    }
  }

  /** Who the site's agent takes this process for. Empty with a credential, which shows all. */
  public Optional<Viewer> viewer() {
    return Optional.ofNullable(site).map(SiteClient::viewer);
  }

  /** Opens the event log, or the part of it that the site's agent shows to this user. */
  public EventLog eventLog() {
    return site != null ? site.eventLog() : KeptEventLog.open(cluster());
  }

  @Override
  public void close() throws IOException {
    stackLease.close();
  }

  private static KafkaCluster onCluster(Path clientFile, Topics topics) throws IOException {
    try {
      // An embedded stack's own client file leads to the history that it keeps aside too.
      Path folder = Objects.requireNonNull(clientFile.toAbsolutePath().getParent());
      boolean embedded =
          new DataFolder(folder).clientFile().equals(clientFile.toAbsolutePath())
              && HistoryLedger.isIn(folder);
      return new KafkaCluster(ClientFile.read(clientFile), topics, embedded ? folder : null);
    } catch (KafkaException e) {
      throw new Refusal(clientFile + ": " + e.getMessage(), e);
    }
  }

  /** Says why a call to Kafka or its registry failed. */
  public static Refusal unreachable(KafkaCluster kafka, Throwable error) {
    return new Refusal(kafka.describeFailure(error), error);
  }
}
