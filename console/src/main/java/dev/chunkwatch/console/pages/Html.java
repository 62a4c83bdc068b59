package dev.chunkwatch.console.pages;

import com.samskivert.mustache.Escapers;
import com.samskivert.mustache.Mustache;
import dev.chunkwatch.schemas.InvisibleCharacters;

/** Finished markup. A template inserts it as it is, and escapes every other value. */
final class Html {
  private static final Mustache.Escaper ESCAPER =
      Escapers.simple(
          "&<>\"'\r\n"
              .chars()
              .mapToObj(c -> new String[] {Character.toString(c), "&#" + c + ";"})
              .toArray(String[][]::new));

  private final String markup;

  /** Only for the output of a template and for our own resources; never for users' text. */
  Html(String markup) {
    this.markup = markup;
  }

  /** Text with its invisible characters spelled out, so that a name cannot pass for another. */
  static Html text(String text) {
    return exactText(InvisibleCharacters.escape(text));
  }

  /** Text that keeps its invisible characters, as it must in a form or on the clipboard. */
  static Html exactText(String text) {
    return new Html(ESCAPER.escape(text));
  }

  @Override
  public String toString() {
    return markup;
  }
}
