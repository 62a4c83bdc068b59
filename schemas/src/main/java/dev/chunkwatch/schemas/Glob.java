package dev.chunkwatch.schemas;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A glob of {@code --expect}, without braces. It matches as in a shell with {@code globstar} set.
 *
 * @param base its leading names that have no wildcard
 * @param rest a pattern for each further name, or {@link #ANY_DEPTH}
 */
public record Glob(Path base, List<String> rest) {
  /** Any number of folders, none included. */
  public static final String ANY_DEPTH = "**";

  private static final Pattern INNER_BRACES = Pattern.compile("(?<!\\\\)\\{([^{}]*)}");
  private static final Pattern SPECIAL = Pattern.compile("[*?\\[{\\\\]");
  private static final int MAX_ALTERNATIVES = 10_000;

  /**
   * A glob for each alternative that braces stand for.
   *
   * @throws IllegalArgumentException if it is not absolute or has too many alternatives
   */
  public static List<Glob> parse(String text) {
    if (!text.startsWith("/")) {
      throw new IllegalArgumentException("not an absolute glob: " + text);
    }
    List<Glob> globs = new ArrayList<>();
    expand(text, globs);
    return globs;
  }

  /** Whether a path matches a glob's text. Text that is no glob matches only itself. */
  public static boolean matches(String text, String path) {
    try {
      Path file = Path.of(path);
      return parse(text).stream().anyMatch(glob -> glob.matches(file));
    } catch (IllegalArgumentException notAGlob) {
      return text.equals(path);
    }
  }

  private boolean matches(Path file) {
    Path folder = base.normalize();
    if (!file.startsWith(folder)) {
      return false;
    }
    // Bit i is set if the patterns so far can match the path's first i names.
    BitSet reached = new BitSet();
    reached.set(folder.getNameCount());
    for (String pattern : rest) {
      boolean anyDepth = pattern.equals(ANY_DEPTH);
      PathMatcher matcher = nameMatcher(pattern);
      BitSet next = anyDepth ? reached : new BitSet();
      for (int i = 0; i < file.getNameCount(); i++) {
        if (reached.get(i) && matcher.matches(file.getName(i))) {
          next.set(i + 1);
        }
      }
      reached = next;
    }
    return reached.get(file.getNameCount());
  }

  /** Matches one name. Wildcards skip hidden names, such as the temporaries of rsync and NFS. */
  public static PathMatcher nameMatcher(String pattern) {
    PathMatcher matcher = FileSystems.getDefault().getPathMatcher("glob:" + pattern);
    return name ->
        matcher.matches(name) && (pattern.startsWith(".") || !name.toString().startsWith("."));
  }

  private static void expand(String text, List<Glob> globs) {
    Matcher braces = INNER_BRACES.matcher(text);
    if (braces.find()) {
      for (String choice : braces.group(1).split(",", -1)) {
        expand(text.substring(0, braces.start()) + choice + text.substring(braces.end()), globs);
      }
    } else if (globs.size() < MAX_ALTERNATIVES) {
      globs.add(split(text));
    } else {
      throw new IllegalArgumentException("too many alternatives");
    }
  }

  private static Glob split(String text) {
    Path base = Path.of("/");
    List<String> rest = new ArrayList<>();
    for (String name : text.split("/", -1)) {
      if (name.isEmpty() || name.equals(".")) {
        continue;
      }
      if (rest.isEmpty() && !SPECIAL.matcher(name).find()) {
        base = base.resolve(name);
      } else if (name.startsWith(ANY_DEPTH) && name.length() > ANY_DEPTH.length()) {
        // People write "**.nc" for "**/*.nc".
        rest.addAll(List.of(ANY_DEPTH, name.substring(1)));
      } else {
        rest.add(name);
      }
    }
    if (!rest.isEmpty() && rest.get(rest.size() - 1).equals(ANY_DEPTH)) {
      rest.add("*");
    }
    return new Glob(base, rest);
  }
}
