package dev.chunkwatch.connectors;

import dev.chunkwatch.schemas.InvisibleCharacters;

/** Makes what users chose, such as a path or a job's name, harmless in another's chat or mail. */
final class Text {
  private Text() {}

  /** Shows invisible characters as escapes, and breaks what a client would turn into a link. */
  static String inert(String text) {
    return InvisibleCharacters.escape(text, Text::breaksAMessage).replace("://", "[:]//");
  }

  /** At most so many characters, with no pair of surrogates cut in two. */
  static String shorten(String text, int most) {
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
