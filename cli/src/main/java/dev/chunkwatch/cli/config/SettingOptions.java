package dev.chunkwatch.cli.config;

import dev.chunkwatch.schemas.Settings;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The {@code --set} option of the commands that take settings. */
public final class SettingOptions {
  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "A setting, on top of the file that CHUNKWATCH_CONFIG names. May be repeated.")
  private List<String> assignments = new ArrayList<>();

  public Settings load() {
    return Configuration.load(assignments);
  }
}
