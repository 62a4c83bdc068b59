package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.revalidator.site.ChildLoop;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The child in which a site agent has one user's targets read. */
@Command(name = ReadForAgentCommand.NAME, hidden = true)
public final class ReadForAgentCommand implements Callable<Integer> {
  static final String NAME = "read-for-agent";

  @Mixin private SettingOptions options;

  @Override
  public Integer call() throws IOException {
    new ChildLoop(new FileOutputStream(FileDescriptor.out))
        .serve(RoleStarter.revalidatorConfig(options.load()), System.in);
    return 0;
  }
}
