package dev.chunkwatch.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Builds the commands that we suggest, which people paste into a shell. */
public final class Shell {
  private Shell() {}

  /** The command that salvages a file into a new one beside it, or here for a URL. */
  public static String salvage(String path) {
    String local = path.replaceFirst("^(s3|https?)://.*/", "./");
    String out = local.replaceFirst("(?<=[^/])(\\.[^./]+)?$", ".salvaged$1");
    return "chunkwatch salvage " + quote(path) + " -o " + quote(out);
  }

  public static String verify(String path) {
    return "chunkwatch verify " + quote(path);
  }

  public static String revalidate(String path) {
    return "chunkwatch revalidate " + quote(path);
  }

  public static String replay(String path) {
    return "chunkwatch replay --path " + quote(path);
  }

  /** The command that judges a job, at once or when its writers and verdicts are done. */
  public static String status(JobId job, boolean wait) {
    return "chunkwatch status %s--job=%s%s"
        .formatted(wait ? "--wait " : "", quote(job.name()), JobQuery.of(job).flags());
  }

  /** A text with its suggested commands, and its other mentions of a path, changed to another. */
  public static String withPath(String text, String from, String to) {
    Map<String, String> changes = new LinkedHashMap<>();
    changes.put(salvage(from), salvage(to));
    changes.put(quote(from), quote(to));
    changes.putIfAbsent(from, to);
    String anyOf = changes.keySet().stream().map(Pattern::quote).collect(joining("|"));
    return Pattern.compile(anyOf)
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(changes.getOrDefault(found.group(), to)));
  }

  /** Quotes a text so that a shell reads it as exactly one word. */
  public static String quote(String text) {
    // A terminal would act on these as the command is shown or pasted, before any shell sees it.
    if (text.codePoints().anyMatch(InvisibleCharacters::is)) {
      return escaped(text);
    }
    return text.matches("[\\w@%+=:,./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  private static String escaped(String text) {
    StringBuilder word = new StringBuilder("$'");
    for (int character : text.codePoints().toArray()) {
      if (InvisibleCharacters.is(character) || character == '\'' || character == '\\') {
        byte[] bytes = Character.toString(character).getBytes(UTF_8);
        word.append(HexFormat.of().withPrefix("\\x").formatHex(bytes));
      } else {
        word.appendCodePoint(character);
      }
    }
    return word.append('\'').toString();
  }
}
