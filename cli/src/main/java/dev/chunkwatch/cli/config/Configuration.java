package dev.chunkwatch.cli.config;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.Rules;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The settings that are not the rules' own, and the checking of all that users give. */
public final class Configuration {
  public static final Setting<String> TOPIC_PREFIX =
      new Setting<>("topics.prefix", Topics.DEFAULT.prefix(), Configuration::parsePrefix);
  public static final Setting<Integer> PARTITIONS = Setting.count("topics.partitions", 1);
  public static final Setting<Duration> HISTORY = Setting.duration("history.retention", "30d");
  public static final Setting<Duration> STACK_IDLE = Setting.duration("stack.idle", "2m");
  public static final Setting<Duration> AGENT_IDLE = Setting.duration("agent.idle", "1m");
  public static final Setting<Integer> THREADS = Setting.count("revalidator.threads", 2);
  public static final Setting<Long> READ_RATE =
      Setting.bytes("revalidator.bytes-per-second", "500MB");
  public static final Setting<List<Path>> ROOTS =
      new Setting<>("revalidator.roots", "", Configuration::parseRoots);

  private static final List<Setting<?>> OWN =
      List.of(TOPIC_PREFIX, PARTITIONS, HISTORY, STACK_IDLE, AGENT_IDLE, THREADS, READ_RATE, ROOTS);

  private Configuration() {}

  public static List<Setting<?>> known() {
    return Stream.concat(OWN.stream(), Rules.SETTINGS.stream()).toList();
  }

  /** The file that {@code CHUNKWATCH_CONFIG} names, with these {@code KEY=VALUE} on top. */
  public static Settings load(List<String> assignments) {
    Map<String, String> given = new HashMap<>();
    Environment.variable("CHUNKWATCH_CONFIG").ifPresent(file -> read(Path.of(file), given));
    assignments.forEach(assignment -> assign(assignment, "--set", given));
    return new Settings(given);
  }

  /** The key that a {@code KEY=VALUE} sets. */
  public static String keyOf(String assignment) {
    return assignment.replace('\u00a0', ' ').split("=", 2)[0].strip();
  }

  static void read(Path file, Map<String, String> given) {
    List<String> lines = TextFile.read(file, "settings").lines().toList();
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i).replaceFirst("(^|\\h)[#;].*", "").strip();
      if (!line.isEmpty()) {
        assign(line, file + ", line " + (i + 1), given);
      }
    }
  }

  private static void assign(String assignment, String where, Map<String, String> given) {
    String[] parts = assignment.replace('\u00a0', ' ').split("=", 2);
    if (parts.length < 2) {
      throw new Refusal("%s: '%s' is not KEY=VALUE".formatted(where, assignment));
    }
    String key = keyOf(assignment);
    String value = parts[1].strip().replaceFirst("^([\"'])(.*)\\1$", "$2");
    Setting<?> nearest =
        Collections.min(known(), Comparator.comparingInt(setting -> distance(setting.key(), key)));
    if (!nearest.key().equals(key)) {
      throw new Refusal(
          "%s: there is no setting '%s'; the nearest is %s".formatted(where, key, nearest.key()));
    }
    try {
      new Settings(Map.of(key, value)).get(nearest);
    } catch (IllegalArgumentException e) {
      throw new Refusal("%s: %s: %s".formatted(where, key, e.getMessage()), e);
    }
    given.put(key, value);
  }

  /** Levenshtein's. */
  private static int distance(String a, String b) {
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j <= b.length(); j++) {
        int changed = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(changed, 1 + Math.min(row[j], row[j - 1]));
      }
    }
    return row[b.length()];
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
