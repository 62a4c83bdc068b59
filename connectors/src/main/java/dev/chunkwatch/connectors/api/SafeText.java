package dev.chunkwatch.connectors.api;

import dev.chunkwatch.schemas.InvisibleCharacters;

/** Makes text that users choose, such as a path or a job name, safe to show in chat or mail. */
public final class SafeText {
  private SafeText() {}

  /** Shows invisible characters as escapes, and breaks what a client would turn into a link. */
  public static String escape(String text) {
    return InvisibleCharacters.escape(text, SafeText::isUnsafe).replace("://", "[:]//");
  }

  /** Cuts the text with an ellipsis, and never within a surrogate pair. */
  public static String shorten(String text, int maxLength) {
    if (text.length() <= maxLength) {
      return text;
    }
    int end = Character.isHighSurrogate(text.charAt(maxLength - 2)) ? maxLength - 2 : maxLength - 1;
    return text.substring(0, end) + "…";
  }

  /** Half a pair of surrogates cannot be encoded, and a separator would begin a line. */
  private static boolean isUnsafe(int c) {
    return switch (Character.getType(c)) {
      case Character.SURROGATE, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> true;
      default -> false;
    };
  }
}
