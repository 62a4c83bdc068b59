package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.kafka.TopicSetup;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.Monitor;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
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

  @Override
  protected Role start(Destination kafka, Settings settings, Vitals vitals) throws Exception {
    Path folder =
        Files.createDirectories(
            state != null ? state : Environment.dataFolder().resolve("monitor"));
    TopicSetup.create(kafka, settings);
    Roles.loadRocksDb(folder);
    return new Monitor(kafka, settings, folder, ProcessStat.hostName(), vitals.meters());
  }
}
