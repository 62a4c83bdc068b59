package dev.chunkwatch.revalidator;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A glob without braces.
 *
 * @param base its leading names that have no wildcard
 * @param rest a pattern for each further name, or {@link #ANY_DEPTH}
 */
record Glob(Path base, List<String> rest) {
  /** Any number of folders, none included. */
  static final String ANY_DEPTH = "**";

  private static final Pattern INNER_BRACES = Pattern.compile("(?<!\\\\)\\{([^{}]*)}");
  private static final Pattern SPECIAL = Pattern.compile("[*?\\[{\\\\]");
  private static final int MOST_ALTERNATIVES = 10_000;

  /**
   * A glob for each alternative that braces stand for.
   *
   * @throws IllegalArgumentException if it is not absolute or has too many alternatives
   */
  static List<Glob> parse(String text) {
    if (!text.startsWith("/")) {
      throw new IllegalArgumentException("not an absolute glob: " + text);
    }
    List<Glob> globs = new ArrayList<>();
    expand(text, globs);
    return globs;
  }

  private static void expand(String text, List<Glob> globs) {
    Matcher braces = INNER_BRACES.matcher(text);
    if (braces.find()) {
      for (String choice : braces.group(1).split(",", -1)) {
        expand(text.substring(0, braces.start()) + choice + text.substring(braces.end()), globs);
      }
    } else if (globs.size() < MOST_ALTERNATIVES) {
      globs.add(split(text));
    } else {
      throw new IllegalArgumentException("too many alternatives");
    }
  }

  private static Glob split(String text) {
    Path base = Path.of("/");
    List<String> rest = new ArrayList<>();
    for (String name : text.split("/", -1)) {
      if (rest.isEmpty() && !SPECIAL.matcher(name).find()) {
        base = base.resolve(name);
      } else if (name.startsWith(ANY_DEPTH) && name.length() > ANY_DEPTH.length()) {
        // People write "**.nc" for "**/*.nc".
        rest.addAll(List.of(ANY_DEPTH, name.substring(1)));
      } else if (!name.isEmpty() && !name.equals(".")) {
        rest.add(name);
      }
    }
    if (!rest.isEmpty() && rest.get(rest.size() - 1).equals(ANY_DEPTH)) {
      rest.add("*");
    }
    return new Glob(base, rest);
  }
}
