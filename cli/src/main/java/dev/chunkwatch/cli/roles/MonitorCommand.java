package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.kafka.TopicSetup;
import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.Monitor;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a monitor. */
@Command(
    name = "monitor",
    description = "Runs the rules on a cluster's events. Several share the partitions.")
public final class MonitorCommand extends RoleCommand {
  @Option(
      names = "--state",
      paramLabel = "DIR",
      description = "A folder of its own on a local disk. Standard: one in CHUNKWATCH_DATA.")
  private @Nullable Path state;

  /** Its lock lasts as long as it is referred to. */
  private @Nullable StateFolder folder;

  @Override
  protected Role start(Destination kafka, Settings settings, Vitals vitals) throws Exception {
    folder = StateFolder.claim(state);
    TopicSetup.ensure(kafka, settings)
        .warnings()
        .forEach(LoggerFactory.getLogger(Monitor.class)::warn);
    Roles.loadRocksDb(folder.path());
    return new Monitor(kafka, settings, folder.path(), folder.instance(), vitals.meters());
  }
}
