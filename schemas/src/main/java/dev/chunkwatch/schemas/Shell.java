package dev.chunkwatch.schemas;

/** For commands that we suggest, which people paste into a shell. */
public final class Shell {
  private Shell() {}

  /** One word that a shell takes as exactly this text. */
  public static String quote(String text) {
    return text.matches("[\\w@%+=:,./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
