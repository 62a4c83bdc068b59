package dev.chunkwatch.cli.roles;

import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import picocli.CommandLine.Command;

/** Runs a revalidator. */
@Command(
    name = "revalidator",
    description = "Re-reads targets for a cluster's monitors. Several share the work.")
public final class RevalidatorCommand extends RoleCommand {
  @Override
  protected Role start(Destination kafka, Settings settings, Vitals vitals) throws IOException {
    return Roles.startRevalidator(kafka, settings, vitals.meters());
  }
}
