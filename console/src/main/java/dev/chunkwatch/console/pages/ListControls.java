package dev.chunkwatch.console.pages;

import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.Page;
import dev.chunkwatch.schemas.AlertJson;
import java.util.List;
import java.util.stream.Stream;

/** The filter form and the pager of a list that is served at {@code path}. */
record ListControls(String path, ListQuery query) {
  /** A form that keeps the query's other parameters, and starts again from the first page. */
  Html filters(String hint, View... choices) {
    Stream<View> kept =
        Stream.of("name", "job", "user", "cluster", "incident", "since", "path", "kind", "size")
            .filter(name -> !query.get(name).isEmpty())
            .map(
                name ->
                    new View().with("name", name).with("value", Html.exactText(query.get(name))));
    return new View()
        .with("action", path)
        .with("kept", kept)
        .with("search", Html.exactText(query.get("q")))
        .with("hint", hint)
        .with("choices", List.of(choices))
        .render("lists/filters");
  }

  /** A drop-down list for {@link #filters}, with an option for each constant. */
  View choice(String name, Class<? extends Enum<?>> type) {
    Stream<View> options =
        Stream.of(type.getEnumConstants())
            .map(AlertJson::word)
            .map(
                word ->
                    new View().with("word", word).with("selected", word.equals(query.get(name))));
    return new View().with("name", name).with("options", options);
  }

  /** The list with its pager, or else why it is empty. */
  Html paged(Page<?> page, Html list, String whenNone) {
    boolean filtered =
        Stream.of("q", "since", "path", "kind", "user", "state", "condition", "severity")
            .anyMatch(n -> !query.get(n).isEmpty());
    String whyEmpty = filtered ? "Nothing matches these filters." : whenNone;
    boolean pastEnd = page.items().isEmpty();
    long before = (page.page() - 1L) * page.size();
    return new View()
        .with("whyEmpty", page.total() == 0 ? whyEmpty : null)
        .with("pastEnd", pastEnd)
        .with("list", list)
        .with("pages", page.last())
        .with("severalPages", page.last() > 1)
        .with("from", Display.number(before + 1))
        .with("to", Display.number(before + page.items().size()))
        .with("total", Display.number(page.total()))
        .with("first", page.page() > 2 ? linkTo(1) : null)
        .with("previous", page.page() > 1 ? linkTo(page.page() - 1) : null)
        .with("next", page.page() < page.last() ? linkTo(page.page() + 1) : null)
        .with("last", pastEnd || page.page() < page.last() - 1 ? linkTo(page.last()) : null)
        .render("lists/paged");
  }

  private String linkTo(int page) {
    return Links.to(path, query.with("page", page));
  }
}
