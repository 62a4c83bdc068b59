package dev.chunkwatch.formats.search;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Judges a file by those in its folder that are named alike: by their extension, or as a series
 * whose names differ only in their numbers.
 */
public final class Siblings {
  /** What a file was seen to hold. */
  public enum Content {
    /** A known format. */
    TARGET,
    /** Nothing that shows what it was meant to be, such as zeros or an error page. */
    BLANK,
    /** Something else. */
    FOREIGN
  }

  private static final Pattern NUMBER = Pattern.compile("\\d+");

  private final Map<String, Integer> targets = new HashMap<>();
  private final Map<String, Integer> foreign = new HashMap<>();

  public void add(String name, Content content) {
    if (content != Content.BLANK) {
      for (String family : List.of(series(name), extension(name))) {
        (content == Content.TARGET ? targets : foreign).merge(family, 1, Integer::sum);
      }
    }
  }

  /** Whether a file was meant to be a target. All files must have been added. */
  public boolean isTarget(String name, Content content) {
    return switch (content) {
      case TARGET -> true;
      case BLANK -> mostlyTargets(series(name)) || mostlyTargets(extension(name));
      // An extension such as .dat or .mat is shared by several formats.
      case FOREIGN -> mostlyTargets(series(name));
    };
  }

  private boolean mostlyTargets(String family) {
    return targets.getOrDefault(family, 0) > foreign.getOrDefault(family, 0);
  }

  private static String series(String name) {
    return NUMBER.matcher(name).replaceAll("/");
  }

  /** A name without an extension is a family of its own. */
  private static String extension(String name) {
    int dot = name.lastIndexOf('.');
    return "//" + name.substring(Math.max(0, dot)).toLowerCase(Locale.ROOT);
  }
}
