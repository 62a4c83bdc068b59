package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.connectors.Notifier;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import picocli.CommandLine.Command;

/** Runs a notifier. */
@Command(
    name = "notifier",
    description = {
      "Sends a cluster's alerts to the destinations that the settings notify.NAME.* describe.",
      "Of several, one serves each destination and the others stand by."
    })
public final class NotifierCommand extends RoleCommand {
  @Override
  protected Role start(KafkaCluster kafka, Settings settings, ProcessHealth health) {
    return new Notifier(kafka, Configuration.requireOutlets(settings), health.meters());
  }
}
