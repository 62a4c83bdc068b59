package dev.chunkwatch.console.pages;

import com.google.errorprone.annotations.CompileTimeConstant;
import dev.chunkwatch.schemas.InvisibleCharacters;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Markup. It can only be made from a constant template, which the linter sees to, and from values
 * that are escaped on the way in. A template quotes its attributes.
 */
public final class Html {
  static final Html NONE = new Html("");

  private final String markup;

  private Html(String markup) {
    this.markup = markup;
  }

  /** Each <code>{}</code> takes the next value: markup, a stream of it, null, or else text. */
  static Html of(@CompileTimeConstant String template, @Nullable Object... values) {
    StringBuilder out = new StringBuilder();
    int from = 0;
    for (Object value : values) {
      int hole = template.indexOf("{}", from);
      append(out.append(template, from, hole), value);
      from = hole + 2;
    }
    if (template.indexOf("{}", from) >= 0) {
      throw new IllegalArgumentException("too few values for " + template);
    }
    return new Html(out.append(template, from, template.length()).toString());
  }

  /** Text that must survive a form or the clipboard, and so keeps its invisible characters. */
  static Html exactly(String text) {
    StringBuilder out = new StringBuilder();
    text.codePoints().forEach(c -> escape(out, c));
    return new Html(out.toString());
  }

  /** One of our own resources. */
  static Html of(InlineAsset asset) {
    return new Html(asset.text());
  }

  Html onlyIf(boolean wanted) {
    return wanted ? this : NONE;
  }

  @Override
  public String toString() {
    return markup;
  }

  private static void append(StringBuilder out, @Nullable Object value) {
    if (value instanceof Html html) {
      out.append(html.markup);
    } else if (value instanceof Stream<?> parts) {
      parts.forEachOrdered(part -> append(out, part));
    } else if (value != null) {
      InvisibleCharacters.escape(value.toString()).codePoints().forEach(c -> escape(out, c));
    }
  }

  private static void escape(StringBuilder out, int c) {
    if ("<>&\"'\r\n".indexOf(c) >= 0) {
      out.append("&#").append(c).append(';');
    } else {
      out.appendCodePoint(c);
    }
  }
}
