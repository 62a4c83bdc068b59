package dev.chunkwatch.schemas;

import java.util.function.IntPredicate;

/**
 * Control and format characters. With them a path or a job's name could control a terminal, hide a
 * part of itself, or reverse the text around it.
 */
public final class InvisibleCharacters {
  private InvisibleCharacters() {}

  public static boolean is(int character) {
    return Character.isISOControl(character) || Character.getType(character) == Character.FORMAT;
  }

  /** Shows them as escapes, for people to read. For a shell to read, see {@link Shell#quote}. */
  public static String escape(String text) {
    return escape(text, character -> false);
  }

  /** Escapes them, and {@code also} the characters that are unsafe in one kind of output. */
  public static String escape(String text, IntPredicate also) {
    StringBuilder shown = new StringBuilder();
    text.codePoints()
        .forEach(
            c -> {
              if (is(c) || also.test(c)) {
                shown.append((c < 0x100 ? "\\x%02x" : "\\u%04x").formatted(c));
              } else {
                shown.appendCodePoint(c);
              }
            });
    return shown.toString();
  }
}
