package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.ago;
import static dev.chunkwatch.console.pages.Parts.badge;

import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.Page;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.listing.TargetSummary;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Lists of jobs and targets, and the filters and pager that go with any list. */
final class Tables {
  private Tables() {}

  static Html targets(List<TargetRow> rows, boolean withJob) {
    return Parts.table(
        Html.of(
            "<th>Target<th>State<th>Alerts{}<th class='n'>Written<th class='n'>At risk"
                + "<th class='n'>Updated",
            Html.of("<th>Job").onlyIf(withJob)),
        rows.stream().map(row -> target(row, withJob)));
  }

  static Html jobs(List<JobRow> rows) {
    return Parts.table(
        Html.of(
            "<th>Job<th>State<th>Alerts<th>User<th>Targets<th class='n'>Written<th class='n'>At risk"
                + "<th class='n'>Updated"),
        rows.stream().map(Tables::job));
  }

  static Html rowLink(String address, Object text) {
    return Html.of("<a data-row href='{}'>{}</a>", address, text);
  }

  /** Such as "2 damaged, 40 intact". */
  static String states(JobRow job) {
    return String.join(
        ", ",
        job.targets().entrySet().stream()
            .map(state -> Parts.number(state.getValue()) + " " + AlertJson.word(state.getKey()))
            .toList());
  }

  /** A form that keeps the query's other parameters, and starts again from the first page. */
  static Html filters(String path, ListQuery query, String hint, Html... choices) {
    return Html.of(
        """
        <form class='filters' action='{}' role='search'>{}<input type='search' name='q' value='{}' \
        placeholder='{}' aria-label='{}'>{}<button>Filter</button></form>
        """,
        path,
        Stream.of("name", "job", "user", "cluster", "incident", "size")
            .filter(name -> !query.get(name).isEmpty())
            .map(
                name ->
                    Html.of(
                        "<input type='hidden' name='{}' value='{}'>",
                        name,
                        Html.exactly(query.get(name)))),
        Html.exactly(query.get("q")),
        hint,
        hint,
        Stream.of(choices));
  }

  static Html choice(ListQuery query, String name, Class<? extends Enum<?>> type) {
    return Html.of(
        "<select name='{}' aria-label='{}'><option value=''>Any {}</option>{}</select>",
        name,
        name,
        name,
        Stream.of(type.getEnumConstants())
            .map(AlertJson::word)
            .map(
                word ->
                    word.equals(query.get(name))
                        ? Html.of("<option selected>{}</option>", word)
                        : Html.of("<option>{}</option>", word)));
  }

  /** The list with its pager, or else why there is none. */
  static Html paged(String path, ListQuery query, Page<?> page, Html list, String whenNone) {
    if (page.total() == 0) {
      boolean filtered = Stream.of("q", "state", "severity").anyMatch(n -> !query.get(n).isEmpty());
      return Parts.empty(filtered ? "Nothing matches these filters." : whenNone);
    }
    if (page.items().isEmpty()) {
      String last = Links.to(path, query.with("page", page.last()));
      return Parts.empty(Html.of("The list ends on <a href='{}'>page {}</a>.", last, page.last()));
    }
    long first = (page.page() - 1L) * page.size() + 1;
    Html pager =
        Html.of(
            "<nav class='pager' aria-label='Pages'><span>{}</span>{}{}{}{}</nav>",
            String.format(
                Locale.ROOT,
                "%,d to %,d of %,d",
                first,
                first + page.items().size() - 1,
                page.total()),
            step(path, query, "first", "First", 1).onlyIf(page.page() > 2),
            step(path, query, "prev", "Previous", page.page() - 1).onlyIf(page.page() > 1),
            step(path, query, "next", "Next", page.page() + 1).onlyIf(page.page() < page.last()),
            step(path, query, "last", "Last", page.last()).onlyIf(page.page() < page.last() - 1));
    return Html.of("{}{}", list, pager.onlyIf(page.last() > 1));
  }

  private static Html step(String path, ListQuery query, String relation, String text, int page) {
    return Html.of(
        "<a rel='{}' href='{}'>{}</a>", relation, Links.to(path, query.with("page", page)), text);
  }

  private static Html target(TargetRow row, boolean withJob) {
    TargetSummary target = row.target();
    return Html.of(
        "<tr><td>{}{}<td>{}<td>{}{}<td class='n'>{}<td class='n'>{}<td class='n faint'>{}",
        rowLink(Links.target(target.key()), Parts.path(target.path())),
        Html.of(" <small class='faint'>on {}</small>", target.host()).onlyIf(target.host() != null),
        badge(target.state()),
        Parts.severity(row.severity()),
        Html.of("<td>{}", Parts.jobLink(target.jobId())).onlyIf(withJob),
        Units.bytes(target.bytesWritten()),
        atRisk(row.bytesAtRisk()),
        ago(target.updatedAt()));
  }

  private static Html job(JobRow job) {
    return Html.of(
        "<tr><td>{}<td>{}<td>{}<td>{}<td>{}<td class='n'>{}<td class='n'>{}<td class='n faint'>{}",
        rowLink(Links.job(job.id()), job.name()),
        badge(job.state()),
        Parts.severity(job.severity()),
        job.cluster() == null ? job.user() : job.user() + " on " + job.cluster(),
        states(job),
        Units.bytes(job.bytesWritten()),
        atRisk(job.bytesAtRisk()),
        ago(job.updatedAt()));
  }

  private static Html atRisk(long bytes) {
    return bytes == 0
        ? Html.of("<span class='faint'>none</span>")
        : Html.of("<strong>{}</strong>", Units.bytes(bytes));
  }
}
