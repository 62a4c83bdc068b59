package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.ago;
import static dev.chunkwatch.console.pages.Parts.badge;
import static dev.chunkwatch.console.pages.Tables.choice;
import static dev.chunkwatch.console.pages.Tables.filters;
import static dev.chunkwatch.console.pages.Tables.paged;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.PageLayout.Section;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.Page;
import dev.chunkwatch.queries.listing.SystemHealth;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.listing.TargetState;
import dev.chunkwatch.schemas.Units;
import java.util.stream.Stream;

/** The pages that are one list each. */
public final class ListPages {
  private ListPages() {}

  public static Content alerts(ListQuery query, Page<Alert> page) {
    return list(
        Section.ALERTS,
        query,
        page,
        "Kind, job, path, user or host",
        AlertState.class,
        AlertCards.LIVE.of(page.items()),
        "No alert has fired.");
  }

  public static Content jobs(ListQuery query, Page<JobRow> page) {
    return list(
        Section.JOBS,
        query,
        page,
        "Name, user or the scheduler's id",
        JobRow.State.class,
        Tables.jobs(page.items()),
        "No job has been watched yet.");
  }

  public static Content targets(ListQuery query, Page<TargetRow> page) {
    return list(
        Section.TARGETS,
        query,
        page,
        "Path, host or job",
        TargetState.class,
        Tables.targets(page.items(), true),
        "No watched job has touched an HDF5, NetCDF or Zarr target yet.");
  }

  public static Content health(ListQuery query, SystemHealth health) {
    Page<SystemHealth.Agent> agents = query.page(health.agents(), agent -> true);
    Html monitors =
        Parts.table(
            Html.of("<th>Monitor<th>State<th>Works on<th class='n'>Lag<th class='n'>Reported"),
            health.monitors().stream().map(ListPages::monitor));
    Html table =
        Parts.table(
            Html.of("<th>Host<th>State<th>User<th class='n'>Writers<th class='n'>Reported"),
            agents.items().stream().map(ListPages::agent));
    return new Content(
        Section.HEALTH,
        "Health",
        Html.of(
            "<h1>Health</h1>{}{}",
            Parts.card(
                "monitors",
                "Monitors",
                health.monitors().isEmpty() ? Parts.empty("No monitor has reported.") : monitors),
            Parts.card(
                "agents",
                "Agents",
                Html.of("<span class='faint'>An agent with no writers is idle, and silent</span>"),
                paged("/health", query, agents, table, "No agent has reported."))));
  }

  private static Content list(
      Section section,
      ListQuery query,
      Page<?> page,
      String hint,
      Class<? extends Enum<?>> states,
      Html items,
      String whenNone) {
    Html body =
        Html.of(
            "<h1>{} <span class='faint'>{}</span>{}</h1><section class='card'><header>{}</header>{}</section>",
            section.title,
            Parts.number(page.total()),
            Stream.of("job", "incident")
                .filter(name -> !query.get(name).isEmpty())
                .map(name -> Html.of(" <small>of {} {}</small>", name, query.get(name))),
            filters(
                section.path,
                query,
                hint,
                choice(query, "state", states),
                choice(query, "severity", Severity.class)),
            paged(section.path, query, page, items, whenNone));
    return new Content(section, section.title, body);
  }

  private static Html monitor(SystemHealth.Monitor monitor) {
    return Html.of(
        "<tr><td>{}<td>{}<td>{} <span class='faint'>({})</span><td class='n'>{} s<td class='n faint'>{}",
        monitor.name(),
        badge(monitor.state()),
        Units.count(monitor.partitions().size(), "partition"),
        String.join(", ", monitor.partitions().stream().map(Object::toString).toList()),
        monitor.lagSeconds(),
        ago(monitor.reportedAt()));
  }

  private static Html agent(SystemHealth.Agent agent) {
    return Html.of(
        "<tr><td>{}<td>{}<td>{}<td class='n'>{}<td class='n faint'>{}",
        agent.host(),
        badge(agent.state()),
        agent.user(),
        agent.writers(),
        ago(agent.seenAt()));
  }
}
