package dev.chunkwatch.console.pages;

import com.samskivert.mustache.BasicCollector;
import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.Template;
import dev.chunkwatch.schemas.AlertJson;
import java.io.StringReader;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Loads and runs the Mustache templates in {@code templates/}.
 *
 * <p>A template's lines are joined with their indentation removed, so a sentence or a tag stays on
 * one line. A name that was not given a value is an error. Null, false, an empty text and an empty
 * list skip a section.
 */
final class Templates {
  /**
   * Looks names up in maps only. The default would also call methods of any value by reflection.
   */
  private static final class MapCollector extends BasicCollector {
    @Override
    public <K, V> Map<K, V> createFetcherCache() {
      return new ConcurrentHashMap<>();
    }
  }

  // The formatter escapes by a value's type, so that no tag, not even {{{name}}}, lets text
  // through.
  private static final Mustache.Compiler COMPILER =
      Mustache.compiler()
          .withFormatter(Templates::format)
          .escapeHTML(false)
          .withCollector(new MapCollector())
          .strictSections(true)
          .nullValue("")
          .withLoader(name -> new StringReader(source(name)));

  private static final Map<String, Template> COMPILED = new ConcurrentHashMap<>();

  private Templates() {}

  static Html render(String name, Map<String, @Nullable Object> values) {
    return new Html(COMPILED.computeIfAbsent(name, COMPILER::loadTemplate).execute(values));
  }

  private static String source(String name) {
    return InlineAsset.read("templates/" + name + ".mustache").replaceAll("\n *", "");
  }

  private static String format(Object value) {
    if (value instanceof Html html) {
      return html.toString();
    }
    return Html.text(value instanceof Enum<?> state ? AlertJson.word(state) : value.toString())
        .toString();
  }
}
