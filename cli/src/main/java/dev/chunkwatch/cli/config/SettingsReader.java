package dev.chunkwatch.cli.config;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.schemas.Setting;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Reads and checks {@code KEY=VALUE}. A wrong line may hold a secret, so an error message repeats
 * only what looks like a key.
 */
final class SettingsReader {
  private static final Pattern KEY =
      Pattern.compile("[a-z_-]{1,30}|[\\w-]{1,30}(\\.[\\w-]{0,64}){1,4}");
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w-]{0,63}");
  private static final Pattern QUOTED = Pattern.compile("([\"'])(.*?)\\1(\\s*[#;].*)?");
  private static final Pattern COMMENT = Pattern.compile("\\s[#;]+(\\s|$)");

  /** Either a comment with no space in it, or a value such as {@code run #2}. */
  private static final Pattern MAYBE_COMMENT = Pattern.compile("\\s[#;]");

  private SettingsReader() {}

  static void read(Path file, Map<String, String> given) {
    List<String> lines = TextFile.read(file, "settings").lines().toList();
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i).replace('\u00a0', ' ').strip();
      if (!line.isEmpty() && !line.startsWith("#") && !line.startsWith(";")) {
        String where = file + ", line " + (i + 1);
        Setting<?> setting = settingOf(line, where);
        put(setting, withoutComment(setting, valueOf(line), where), where, given);
      }
    }
  }

  static void assign(String assignment, Map<String, String> given) {
    String line = assignment.replace('\u00a0', ' ').strip();
    String value = valueOf(line).strip().replaceFirst("^([\"'])(.*)\\1$", "$2");
    put(settingOf(line, "--set"), value, "--set", given);
  }

  private static String valueOf(String line) {
    return line.substring(line.indexOf('=') + 1);
  }

  private static String withoutComment(Setting<?> setting, String rest, String where) {
    Matcher quoted = QUOTED.matcher(rest.strip());
    if (quoted.matches()) {
      return quoted.group(2);
    }
    String uncommented = COMMENT.split(rest, 2)[0];
    String whole = uncommented.strip();
    String start = MAYBE_COMMENT.split(uncommented, 2)[0].strip();
    if (start.isEmpty()) {
      return whole;
    }
    if (!start.equals(whole) && fault(setting, whole).isEmpty()) {
      throw new Refusal(
          "%s: %s: put a space after the # or ; if a comment starts there, or else quote the value"
              .formatted(where, setting.key()));
    }
    return start;
  }

  private static void put(
      Setting<?> setting, String value, String where, Map<String, String> given) {
    Optional<String> fault = fault(setting, value);
    if (fault.isPresent()) {
      throw new Refusal("%s: %s: %s".formatted(where, setting.key(), fault.get()));
    }
    given.put(setting.key(), value);
  }

  private static Optional<String> fault(Setting<?> setting, String value) {
    try {
      var unused = setting.parser().apply(value);
      return Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private static Setting<?> settingOf(String line, String where) {
    String key = line.split("=", 2)[0].strip();
    if (!line.contains("=") || !KEY.matcher(key).matches()) {
      throw new Refusal(where + ": this is not KEY=VALUE, as in close-hang.after=90s");
    }
    Setting<?> nearest =
        Configuration.known().stream()
            .filter(setting -> setting.key().equals(key))
            .findFirst()
            .orElseGet(() -> nearest(key, where));
    if (!nearest.key().equals(key)) {
      throw new Refusal(
          "%s: there is no setting '%s'; the nearest is %s".formatted(where, key, nearest.key()));
    }
    return nearest;
  }

  /**
   * The setting whose key is most like this one, counting those of the destination that it seems to
   * name.
   */
  private static Setting<?> nearest(String key, String where) {
    int first = key.indexOf('.');
    int last = key.lastIndexOf('.');
    String name = first < last ? key.substring(first + 1, last) : "";
    boolean named = NAME.matcher(name).matches();
    if (key.startsWith(DestinationSettings.PREFIX) && !named) {
      throw new Refusal(
          "%s: '%s' is not %sNAME.KEY, with a NAME of letters, digits, '_' and '-'"
              .formatted(where, key, DestinationSettings.PREFIX));
    }
    List<Setting<?>> all =
        Stream.concat(
                Configuration.known().stream(),
                AlertDestinations.settingsOf(named ? name : "NAME").stream())
            .toList();
    String lower = key.toLowerCase(Locale.ROOT);
    return Collections.min(
        all, Comparator.comparingInt(one -> distance(one.key().toLowerCase(Locale.ROOT), lower)));
  }

  /** The Levenshtein distance, with a swap of two adjacent letters as one edit. */
  private static int distance(String a, String b) {
    int[][] d = new int[a.length() + 1][b.length() + 1];
    d[0] = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      d[i][0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int changed = d[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        d[i][j] = Math.min(changed, 1 + Math.min(d[i - 1][j], d[i][j - 1]));
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          d[i][j] = Math.min(d[i][j], d[i - 2][j - 2] + 1);
        }
      }
    }
    return d[a.length()][b.length()];
  }
}
