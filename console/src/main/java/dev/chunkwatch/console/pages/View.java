package dev.chunkwatch.console.pages;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The named values that a template shows. */
final class View {
  private final Map<String, @Nullable Object> values = new HashMap<>();

  /**
   * Adds a value. {@link Html} is inserted as markup, an enum constant as its word in JSON, and
   * anything else as text. A view, a list or a stream is the value of a section.
   */
  View with(String name, @Nullable Object value) {
    values.put(name, unwrap(value));
    return this;
  }

  /** Runs {@code templates/NAME.mustache}. */
  Html render(String template) {
    return Templates.render(template, values);
  }

  private static @Nullable Object unwrap(@Nullable Object value) {
    if (value instanceof Stream<?> items) {
      return items.map(View::unwrap).filter(Objects::nonNull).toList();
    } else if (value instanceof List<?> items) {
      return unwrap(items.stream());
    } else if (value instanceof String || value instanceof Html) {
      return value.toString().isEmpty() ? null : value;
    }
    return value instanceof View view ? view.values : value;
  }
}
