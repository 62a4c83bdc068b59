package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Display.countIfAny;
import static dev.chunkwatch.console.pages.Display.number;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.PageLayout.Section;
import dev.chunkwatch.queries.listing.IncidentRow;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.Overview;
import dev.chunkwatch.queries.listing.Page;
import dev.chunkwatch.queries.listing.SystemHealth;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Units;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The console's first page: what needs attention. */
public final class OverviewPage {
  private static final Html FIRST_COMMAND = Html.exactText("chunkwatch run --job NAME -- COMMAND");

  private OverviewPage() {}

  /** {@code health} is null for a viewer who is no operator. */
  public static Content of(Overview overview, @Nullable SystemHealth health) {
    int critical = overview.open().count(Severity.CRITICAL);
    int warnings = overview.open().count(Severity.WARNING);
    Overview.Incidents handled = overview.acknowledged();
    Page<IncidentRow> incidents = overview.incidents();
    Page<JobRow> running = overview.runningJobs();
    Page<TargetRow> atRisk = overview.targetsAtRisk();
    boolean unused = overview.jobs() == 0 && overview.targets() == 0 && incidents.total() == 0;
    Html body =
        new View()
            .with("anyCritical", critical > 0)
            .with("critical", number(critical))
            .with("anyWarning", warnings > 0)
            .with("warnings", number(warnings))
            .with("handledCritical", number(handled.count(Severity.CRITICAL)))
            .with("handledWarnings", number(handled.count(Severity.WARNING)))
            .with("running", number(running.total()))
            .with("jobs", Units.count(overview.jobs(), "job"))
            .with("bytesAtRisk", Units.bytes(overview.bytesAtRisk()))
            .with("targetsAtRisk", Units.count(atRisk.total(), "target"))
            .with(
                "healthTiles",
                health == null ? null : List.of(monitorTile(health), agentsTile(health)))
            .with("firstCommand", unused ? FIRST_COMMAND : null)
            .with("open", incidents(overview.open().incidents()))
            .with("handled", incidents(handled.incidents()))
            .with("moreRunning", running.last() > 1)
            .with("runningTable", running.total() > 0 ? Tables.jobs(running.items()) : null)
            .with(
                "riskTable",
                overview.bytesAtRisk() > 0 ? Tables.targets(atRisk.items(), true) : null)
            .render("overview");
    return new Content(Section.OVERVIEW, critical > 0 ? critical + " critical" : "Overview", body);
  }

  private static View monitorTile(SystemHealth health) {
    SystemHealth.State state = health.monitoring();
    if (state == SystemHealth.State.LOST) {
      String partitions = Units.count(health.unattended().size(), "partition");
      return tile("Monitor", "silent", "on " + partitions, "critical");
    }
    String tone = state == SystemHealth.State.BEHIND ? "warning" : "good";
    return tile("Monitor", AlertJson.word(state), health.lagSeconds() + " s behind the log", tone);
  }

  private static View agentsTile(SystemHealth health) {
    long lost = health.countAgents(SystemHealth.State.LOST);
    long behind = health.countAgents(SystemHealth.State.BEHIND);
    long working = health.countAgents(SystemHealth.State.WORKING) + behind;
    long idle = health.countAgents(SystemHealth.State.IDLE);
    if (lost > 0) {
      return tile("Agents", number(lost) + " lost", working + " at work", "critical");
    }
    String others = behind > 0 ? behind + " behind" : idle + " idle, none lost";
    return tile("Agents", number(working) + " at work", others, behind > 0 ? "warning" : "");
  }

  private static View tile(String label, String figure, String detail, String tone) {
    return new View()
        .with("label", label)
        .with("figure", figure)
        .with("detail", detail)
        .with("tone", tone);
  }

  private static Html incidents(Page<IncidentRow> page) {
    return new View()
        .with("incidents", page.items().stream().map(OverviewPage::incident))
        .with("more", countIfAny(page.total() - page.items().size(), "more incident"))
        .render("parts/incidents");
  }

  private static View incident(IncidentRow incident) {
    Alert worst = incident.worst();
    String alertsHref = Links.to("/alerts", "incident", incident.id());
    Optional<JobId> job = JobId.of(worst);
    return new View()
        .with("id", incident.id())
        .with("severity", worst.getSeverity())
        .with("job", job.map(JobId::name).orElse("No job"))
        .with("href", job.map(Links::job).orElse(alertsHref))
        .with("kinds", String.join(", ", incident.kinds()))
        .with("fired", Display.ago(worst.getFiredAt()))
        .with("acknowledged", incident.acknowledged())
        .with("notes", incident.notes().stream().map(AlertCards.LIVE::note))
        .with("summary", AlertCards.sentence(worst, worst.getSummary()))
        .with("path", Display.path(worst.getPath()))
        .with("targetHref", Links.target(worst.getKey()))
        .with("otherTargets", countIfAny(incident.targets() - 1, "other"))
        .with("alertsHref", alertsHref)
        .with("alertCount", incident.alerts() > 1 ? Units.count(incident.alerts(), "alert") : null);
  }
}
