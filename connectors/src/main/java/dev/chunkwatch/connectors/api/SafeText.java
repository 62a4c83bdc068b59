package dev.chunkwatch.connectors.api;

import dev.chunkwatch.schemas.InvisibleCharacters;

/** Makes what users chose, such as a path or a job's name, harmless in another's chat or mail. */
public final class SafeText {
  private SafeText() {}

  /** Shows invisible characters as escapes, and breaks what a client would turn into a link. */
  public static String inert(String text) {
    return InvisibleCharacters.escape(text, SafeText::breaksAMessage).replace("://", "[:]//");
  }

  /** At most so many characters, with no pair of surrogates cut in two. */
  public static String shorten(String text, int most) {
    if (text.length() <= most) {
      return text;
    }
    int end = Character.isHighSurrogate(text.charAt(most - 2)) ? most - 2 : most - 1;
    return text.substring(0, end) + "…";
  }

  /** Half a pair of surrogates cannot be encoded, and a separator would begin a line. */
  private static boolean breaksAMessage(int c) {
    return switch (Character.getType(c)) {
      case Character.SURROGATE, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> true;
      default -> false;
    };
  }
}
