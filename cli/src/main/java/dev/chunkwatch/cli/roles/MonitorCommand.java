package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.setup.TopicSetup;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.WarmUp;
import dev.chunkwatch.streams.topology.Monitor;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a monitor. */
@Command(
    name = "monitor",
    description = "Runs the rules on a cluster's events. Several share the partitions.")
public final class MonitorCommand extends RoleCommand {
  private static final Logger LOG = LoggerFactory.getLogger(MonitorCommand.class);

  /** Enough for Java to compile the rules once, which takes a second or two. */
  private static final int WARM_UP_JOBS = 120;

  @Option(
      names = "--state",
      paramLabel = "DIR",
      description = "A folder of its own on a local disk. Default: one in CHUNKWATCH_DATA.")
  private @Nullable Path state;

  /** A field, because garbage collection would release the folder's lock. */
  private @Nullable StateFolder folder;

  @Override
  protected Role start(KafkaCluster kafka, Settings settings, ProcessHealth health)
      throws Exception {
    folder = StateFolder.claim("monitor", state);
    Thread warmUp = new Thread(() -> WarmUp.once(WARM_UP_JOBS), "warm-up");
    warmUp.setDaemon(true);
    warmUp.start();
    try {
      TopicSetup.ensureWhenReachable(kafka, settings).warnings().forEach(LOG::warn);
    } catch (ExecutionException | KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
    RoleStarter.loadRocksDb(folder.path());
    return new Monitor(
        kafka,
        settings,
        folder.path(),
        folder.instance(),
        Monitor.REST_ON_A_CLUSTER,
        health.meters());
  }
}
