package dev.chunkwatch.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/** For commands that we suggest, which people paste into a shell. */
public final class Shell {
  private Shell() {}

  /** The command that salvages a file into a new one beside it. */
  public static String salvage(String path) {
    String out = path.replaceFirst("(?<=[^/])(\\.[^./]+)?$", ".salvaged$1");
    return "chunkwatch salvage " + quote(path) + " -o " + quote(out);
  }

  /** One word that a shell takes as exactly this text. */
  public static String quote(String text) {
    // A terminal would act on these as the command is shown or pasted, before any shell sees it.
    if (text.codePoints().anyMatch(Invisible::is)) {
      return escaped(text);
    }
    return text.matches("[\\w@%+=:,./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  private static String escaped(String text) {
    StringBuilder word = new StringBuilder("$'");
    for (int character : text.codePoints().toArray()) {
      if (Invisible.is(character) || character == '\'' || character == '\\') {
        byte[] bytes = Character.toString(character).getBytes(UTF_8);
        word.append(HexFormat.of().withPrefix("\\x").formatHex(bytes));
      } else {
        word.appendCodePoint(character);
      }
    }
    return word.append('\'').toString();
  }
}
