package dev.chunkwatch.connectors;

/** Makes what users chose, such as a path or a job's name, harmless in another's chat or mail. */
final class Text {
  private Text() {}

  /** Shows invisible characters as escapes, and breaks what a client would turn into a link. */
  static String inert(String text) {
    StringBuilder shown = new StringBuilder();
    text.codePoints()
        .forEach(
            c -> {
              if (isInvisible(c)) {
                shown.append((c < 0x100 ? "\\x%02x" : "\\u%04x").formatted(c));
              } else {
                shown.appendCodePoint(c);
              }
            });
    return shown.toString().replace("://", "[:]//");
  }

  /** At most so many characters, with no pair of surrogates cut in two. */
  static String shorten(String text, int most) {
    if (text.length() <= most) {
      return text;
    }
    int end = Character.isHighSurrogate(text.charAt(most - 2)) ? most - 2 : most - 1;
    return text.substring(0, end) + "…";
  }

  private static boolean isInvisible(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          true;
      default -> false;
    };
  }
}
