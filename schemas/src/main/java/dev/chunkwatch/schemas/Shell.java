package dev.chunkwatch.schemas;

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
    return text.matches("[\\w@%+=:,./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
