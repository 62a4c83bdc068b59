package dev.chunkwatch.console.pages;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.PageLayout.Section;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.ListingSnapshot;
import dev.chunkwatch.queries.listing.Page;
import dev.chunkwatch.queries.listing.SystemHealth;
import dev.chunkwatch.queries.listing.TargetCondition;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.schemas.Units;
import java.util.List;

/** The pages that list alerts, jobs, targets, and Chunkwatch's own monitors and agents. */
public final class ListPages {
  private static final int MAX_FOUND_JOBS = 5;

  /** The parameter that filters a list by how its rows stand, and its values. */
  private record States(String parameter, Class<? extends Enum<?>> type) {}

  private ListPages() {}

  public static Content alerts(ListQuery query, Page<Alert> page) {
    return list(
        Section.ALERTS,
        query,
        page,
        "Kind, job, path, user or host",
        new States("state", AlertState.class),
        AlertCards.LIVE.of(page.items()),
        "No alert has fired.");
  }

  public static Content jobs(ListQuery query, Page<JobRow> page) {
    return list(
        Section.JOBS,
        query,
        page,
        "Name, user or the scheduler's id",
        new States("state", JobRow.State.class),
        Tables.jobs(page.items()),
        "No job has been watched yet.");
  }

  /** The search in the header leads here, so the jobs that it finds are shown too. */
  public static Content targets(ListQuery query, ListingSnapshot lists) {
    Page<TargetRow> page = lists.targets(query);
    Content targets =
        list(
            Section.TARGETS,
            query,
            page,
            "Path, host or job",
            new States("condition", TargetCondition.class),
            Tables.targets(page.items(), true),
            "No watched job has touched an HDF5, NetCDF or Zarr target yet.");
    if (query.get("q").isBlank() || page.page() > 1) {
      return targets;
    }
    ListQuery search = ListQuery.ALL.with("q", query.get("q"));
    Page<JobRow> jobs = lists.jobs(search.with("size", MAX_FOUND_JOBS));
    Html body =
        new View()
            .with("jobs", jobs.total() == 0 ? null : Tables.jobs(jobs.items()))
            .with("more", jobs.last() > 1 ? Display.number(jobs.total()) : null)
            .with("href", Links.to(Section.JOBS.path, search))
            .with("targets", targets.body())
            .render("search");
    return new Content(targets.section(), targets.title(), body);
  }

  public static Content health(ListQuery query, SystemHealth health) {
    Page<SystemHealth.AgentRow> agents = query.page(health.agents(), agent -> true);
    Html table =
        new View()
            .with("rows", agents.items().stream().map(ListPages::agent))
            .render("lists/agents");
    ListControls controls = new ListControls(Section.HEALTH.path, query);
    Html body =
        new View()
            .with("hasMonitors", !health.monitors().isEmpty())
            .with("monitors", health.monitors().stream().map(ListPages::monitor))
            .with("agents", controls.paged(agents, table, "No agent has reported."))
            .render("health");
    return new Content(Section.HEALTH, Section.HEALTH.title, body);
  }

  private static Content list(
      Section section,
      ListQuery query,
      Page<?> page,
      String searchHint,
      States states,
      Html items,
      String whenNone) {
    ListControls controls = new ListControls(section.path, query);
    Html filters =
        controls.filters(
            searchHint,
            controls.choice(states.parameter(), states.type()),
            controls.choice("severity", Severity.class));
    Html body =
        new View()
            .with("title", section.title)
            .with("total", Display.number(page.total()))
            .with("job", query.get("job"))
            .with("incident", query.get("incident"))
            .with("filters", filters)
            .with("list", controls.paged(page, items, whenNone))
            .render("list");
    return new Content(section, section.title, body);
  }

  private static View monitor(SystemHealth.MonitorRow monitor) {
    List<String> partitions = monitor.partitions().stream().map(Object::toString).toList();
    return new View()
        .with("name", monitor.name())
        .with("state", monitor.state())
        .with("partitionCount", Units.count(partitions.size(), "partition"))
        .with("partitions", String.join(", ", partitions))
        .with("lagSeconds", monitor.lagSeconds())
        .with("reported", Display.ago(monitor.reportedAt()));
  }

  private static View agent(SystemHealth.AgentRow agent) {
    return new View()
        .with("host", agent.host())
        .with("state", agent.state())
        .with("user", agent.user())
        .with("writers", agent.writers())
        .with("reported", Display.ago(agent.seenAt()));
  }
}
