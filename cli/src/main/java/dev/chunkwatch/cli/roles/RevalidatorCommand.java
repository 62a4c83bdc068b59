package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.revalidator.Revalidator.Duty;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a revalidator. */
@Command(
    name = "revalidator",
    description = "Re-reads targets for a cluster's monitors. Several share the work.")
public final class RevalidatorCommand extends RoleCommand {
  @Option(
      names = "--local-only",
      description = "Check only what is on this host's own disks, where no site agent runs.")
  private boolean localOnly;

  @Option(
      names = "--own-only",
      description = "Check only what this user has written, where no site agent runs.")
  private boolean ownOnly;

  @Override
  protected Role start(KafkaCluster kafka, Settings settings, ProcessHealth health)
      throws IOException {
    return RoleStarter.startRevalidator(kafka, settings, duties(), health.meters());
  }

  private List<Duty> duties() {
    if (localOnly && ownOnly) {
      throw new Refusal("give either --local-only or --own-only");
    } else if (ownOnly) {
      return List.of(Duty.OWN_USER);
    }
    return localOnly ? List.of(Duty.OWN_HOST) : List.of(Duty.SHARE, Duty.OWN_HOST);
  }
}
