package dev.chunkwatch.console.pages;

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
import java.util.List;

/** The pages that list alerts, jobs, targets, and Chunkwatch's own monitors and agents. */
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
      Class<? extends Enum<?>> states,
      Html items,
      String whenNone) {
    ListControls controls = new ListControls(section.path, query);
    Html filters =
        controls.filters(
            searchHint,
            controls.choice("state", states),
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
