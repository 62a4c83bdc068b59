package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.card;
import static dev.chunkwatch.console.pages.Parts.empty;
import static dev.chunkwatch.console.pages.Parts.link;
import static dev.chunkwatch.console.pages.Parts.number;
import static dev.chunkwatch.console.pages.Parts.tile;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.PageLayout.Section;
import dev.chunkwatch.queries.listing.IncidentRow;
import dev.chunkwatch.queries.listing.Overview;
import dev.chunkwatch.queries.listing.SystemHealth;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Units;

/** What needs attention now. */
public final class OverviewPage {
  private OverviewPage() {}

  public static Content of(Overview overview, SystemHealth health) {
    int critical = overview.incidentsBySeverity().getOrDefault(Severity.CRITICAL, 0);
    int warnings = overview.incidentsBySeverity().getOrDefault(Severity.WARNING, 0);
    int notices = overview.incidentsBySeverity().getOrDefault(Severity.INFO, 0);
    Html figures =
        Parts.tiles(
            tile(
                "Critical incidents",
                number(critical),
                link("/alerts?severity=critical&state=firing", "firing now"),
                critical > 0 ? "critical" : ""),
            tile(
                "Warnings",
                number(warnings),
                link("/alerts?state=firing", "and " + number(notices) + " for information"),
                warnings > 0 ? "warning" : ""),
            tile(
                "Running jobs",
                number(overview.runningJobs().total()),
                link("/jobs", "of " + Units.count(overview.jobs(), "job")),
                ""),
            tile(
                "Bytes at risk",
                Units.bytes(overview.bytesAtRisk()),
                "unflushed, in " + Units.count(overview.targetsAtRisk().total(), "target"),
                ""),
            monitor(health),
            agents(health));
    Html body =
        Html.of(
            "<h1 class='unseen'>Overview</h1>{}{}{}{}",
            figures,
            card("incidents", "Incidents", link("/alerts", "All alerts"), incidents(overview)),
            card(
                "running",
                "Running jobs",
                link("/jobs?state=running", "All " + number(overview.runningJobs().total()))
                    .onlyIf(overview.runningJobs().last() > 1),
                overview.runningJobs().total() == 0
                    ? empty("No watched job is running.")
                    : Tables.jobs(overview.runningJobs().items())),
            card(
                    "at-risk",
                    "Most bytes at risk",
                    Tables.targets(overview.targetsAtRisk().items(), true))
                .onlyIf(overview.bytesAtRisk() > 0));
    return new Content(Section.OVERVIEW, critical > 0 ? critical + " critical" : "Overview", body);
  }

  private static Html monitor(SystemHealth health) {
    SystemHealth.State state = health.monitoring();
    return tile(
        "Monitor",
        state == SystemHealth.State.LOST ? "silent" : AlertJson.word(state),
        link(
            "/health",
            state == SystemHealth.State.LOST
                ? "on " + Units.count(health.unattended().size(), "partition")
                : health.lagSeconds() + " s behind the log"),
        switch (state) {
          case LOST -> "critical";
          case BEHIND -> "warning";
          case WORKING, IDLE -> "good";
        });
  }

  private static Html agents(SystemHealth health) {
    long lost = health.countAgents(SystemHealth.State.LOST);
    long behind = health.countAgents(SystemHealth.State.BEHIND);
    long working = health.countAgents(SystemHealth.State.WORKING) + behind;
    long idle = health.countAgents(SystemHealth.State.IDLE);
    if (lost > 0) {
      return tile(
          "Agents", number(lost) + " lost", link("/health", working + " at work"), "critical");
    }
    String others = behind > 0 ? behind + " behind" : idle + " idle, none lost";
    return tile(
        "Agents",
        number(working) + " at work",
        link("/health", others),
        behind > 0 ? "warning" : "");
  }

  private static Html incidents(Overview overview) {
    if (overview.jobs() == 0 && overview.targets() == 0 && overview.incidents().total() == 0) {
      return Html.of(
          "<div class='empty'><p>No job has been watched yet. Start one under capture:</p>{}</div>",
          Parts.command("chunkwatch run --job NAME -- COMMAND"));
    }
    if (overview.incidents().total() == 0) {
      return empty("No alert is firing.");
    }
    int more = overview.incidents().total() - overview.incidents().items().size();
    return Html.of(
        "{}{}",
        overview.incidents().items().stream().map(OverviewPage::incident),
        Parts.note(link("/alerts?state=firing", "And " + Units.count(more, "more incident")))
            .onlyIf(more > 0));
  }

  private static Html incident(IncidentRow incident) {
    Alert worst = incident.worst();
    String alerts = Links.to("/alerts", "incident", incident.id());
    JobId job = JobId.of(worst).orElse(null);
    String path = worst.getPath();
    return Html.of(
        """
        <article class='alert {}' id='incident-{}'><header>{}<h3>{}</h3><span>{}</span>\
        <span class='faint grow'>{}</span>{}</header><p>{}</p><p class='subject'>{}{}{}</p></article>
        """,
        AlertJson.word(worst.getSeverity()),
        incident.id(),
        Parts.badge(worst.getSeverity()),
        job == null ? Tables.rowLink(alerts, "No job") : Tables.rowLink(Links.job(job), job.name()),
        String.join(", ", incident.kinds()),
        Parts.ago(worst.getFiredAt()),
        incident.acknowledged()
            ? Html.of("<span class='badge'>acknowledged</span>")
            : AlertCards.acknowledgeButton(incident.id()),
        AlertCards.sentence(worst, worst.getSummary()),
        path == null ? Html.NONE : link(Links.target(worst.getKey()), Parts.path(path)),
        Html.of(" <span class='faint'>and {}</span>", Units.count(incident.targets() - 1, "other"))
            .onlyIf(incident.targets() > 1),
        link(alerts, Units.count(incident.alerts(), "alert")).onlyIf(incident.alerts() > 1));
  }
}
