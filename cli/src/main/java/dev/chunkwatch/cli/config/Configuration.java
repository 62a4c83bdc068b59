package dev.chunkwatch.cli.config;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.kafka.setup.TopicPlan;
import dev.chunkwatch.queries.access.Operators;
import dev.chunkwatch.queries.access.PersonalTokens;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.Rules;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Defines the settings that belong to no detector, and loads all settings that a user gives. */
public final class Configuration {
  public static final Setting<String> TOPIC_PREFIX =
      new Setting<>("topics.prefix", Topics.DEFAULT.prefix(), Configuration::parsePrefix);
  public static final Setting<Duration> STACK_IDLE = Setting.duration("stack.idle", "2m");
  public static final Setting<Duration> AGENT_IDLE = Setting.duration("agent.idle", "1m");
  public static final Setting<Integer> THREADS = Setting.count("revalidator.threads", 2);
  public static final Setting<Long> READ_RATE =
      Setting.bytes("revalidator.bytes-per-second", "500MB");
  public static final Setting<List<Path>> ROOTS =
      new Setting<>("revalidator.roots", "", Configuration::parseRoots);

  public static final Setting<String> CONSOLE_URL = new Setting<>("console.url", "", String::strip);

  private static final List<Setting<?>> OWN =
      List.of(
          TOPIC_PREFIX,
          TopicPlan.PARTITIONS,
          TopicPlan.REPLICAS,
          STACK_IDLE,
          HistoryLedger.MAX_SIZE,
          AGENT_IDLE,
          THREADS,
          READ_RATE,
          ROOTS,
          CONSOLE_URL,
          CaptureExclusions.FOLDERS,
          CaptureExclusions.PROGRAMS,
          Operators.GROUP,
          PersonalTokens.KEY_FILE);

  private Configuration() {}

  public static List<Setting<?>> known() {
    return Stream.concat(OWN.stream(), Rules.SETTINGS.stream()).toList();
  }

  /** The file that {@code CHUNKWATCH_CONFIG} names, with these {@code KEY=VALUE} on top. */
  public static Settings load(List<String> assignments) {
    Map<String, String> given = new HashMap<>();
    Environment.variable("CHUNKWATCH_CONFIG")
        .ifPresent(file -> SettingsReader.read(Path.of(file), given));
    assignments.forEach(assignment -> SettingsReader.assign(assignment, given));
    return new Settings(given);
  }

  /** The key that a {@code KEY=VALUE} sets. */
  public static String keyOf(String assignment) {
    return assignment.replace('\u00a0', ' ').split("=", 2)[0].strip();
  }

  /**
   * The destinations of alerts, if any. This reads the secret files, so only commands that send
   * alerts call it.
   */
  public static Optional<AlertDestinations> outlets(Settings settings) {
    if (settings.given().keySet().stream()
        .noneMatch(key -> key.startsWith(DestinationSettings.PREFIX))) {
      return Optional.empty();
    }
    try {
      return Optional.of(new AlertDestinations(settings, file -> TextFile.read(file, "secret")));
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
  }

  public static AlertDestinations requireOutlets(Settings settings) {
    return outlets(settings)
        .orElseThrow(
            () ->
                new Refusal(
                    "no destination is set; give notify.NAME.type and its other settings, by --set"
                        + " or in the file that CHUNKWATCH_CONFIG names"));
  }

  private static String parsePrefix(String text) {
    if (!text.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,149}")) {
      throw new IllegalArgumentException(
          "'" + text + "' is not made of letters, digits, '.', '_' and '-'");
    }
    return text;
  }

  private static List<Path> parseRoots(String text) {
    List<Path> roots =
        Arrays.stream(text.split("[,:]"))
            .map(String::strip)
            .filter(root -> !root.isEmpty())
            .map(Path::of)
            .toList();
    if (!roots.stream().allMatch(Path::isAbsolute)) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a list of absolute folders, such as /scratch,/data");
    }
    return roots;
  }
}
