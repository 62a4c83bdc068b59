package dev.chunkwatch.console.pages;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.queries.listing.IncidentRow;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Units;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Alerts in full: what happened, what to do, and the evidence. */
enum AlertCards {
  /** For the console: with links and buttons, and with times as ages. */
  LIVE,
  /** For a page that is read later and elsewhere: no links, and times as dates. */
  EXPORTED;

  Html of(List<Alert> alerts) {
    return new View()
        .with("live", this == LIVE)
        .with("alerts", alerts.stream().map(this::card))
        .render("parts/alerts");
  }

  /**
   * An alert's summary or advice, with the text between backticks set as code. It stays plain if a
   * name in the alert has a backtick, since part of that name could pass for a command.
   */
  static Html sentence(Alert alert, String text) {
    String[] split = text.split("`", -1);
    if (split.length % 2 == 0
        || (alert.getPath() + alert.getJob() + alert.getEvidence()).contains("`")) {
      return Html.text(text);
    }
    List<View> pieces = new ArrayList<>();
    for (int i = 0; i < split.length; i += 2) {
      pieces.add(
          new View()
              .with("text", split[i])
              .with("code", i + 1 < split.length ? split[i + 1] : null));
    }
    return new View().with("pieces", pieces).render("parts/sentence");
  }

  private View card(Alert alert) {
    boolean firing = alert.getState() == AlertState.FIRING;
    long atRisk = firing ? Objects.requireNonNullElse(alert.getBytesAtRisk(), 0L) : 0;
    return new View()
        .with("id", alert.getId())
        .with("kind", alert.getKind())
        .with("severity", alert.getSeverity())
        .with("tone", firing ? alert.getSeverity() : alert.getState())
        .with("firedAt", time(alert.getFiredAt()))
        .with("resolvedAt", firing ? null : time(alert.getUpdatedAt()))
        .with("resolution", firing ? null : alert.getResolution())
        .with("canAct", this == LIVE && firing)
        .with("acknowledged", alert.getAcknowledgement() != null)
        .with("path", Display.path(alert.getPath()))
        .with("targetHref", Links.target(alert.getKey()))
        .with("job", this == LIVE ? Display.jobLink(JobId.of(alert).orElse(null)) : alert.getJob())
        .with("user", alert.getUser())
        .with("host", alert.getHost())
        .with("mount", alert.getMount())
        .with("bytesAtRisk", atRisk > 0 ? Units.bytes(atRisk) : null)
        .with("summary", sentence(alert, alert.getSummary()))
        .with("advice", sentence(alert, alert.getAdvice()))
        .with("notes", IncidentRow.notes(List.of(alert)).stream().map(this::note))
        .with("evidence", AlertJson.evidence(alert).propertyStream().map(AlertCards::fact));
  }

  View note(Acknowledgement taken) {
    return new View()
        .with("by", taken.getBy())
        .with("at", time(taken.getAt()))
        .with("note", taken.getNote());
  }

  private Html time(Instant time) {
    return this == LIVE ? Display.ago(time) : Html.text(Display.date(time));
  }

  /** An array of objects or arrays gets a line for each item. */
  private static View fact(Map.Entry<String, JsonNode> fact) {
    JsonNode value = fact.getValue();
    return new View()
        .with("name", fact.getKey())
        .with("value", value.isTextual() ? value.asText() : value.toString())
        .with(
            "items",
            value.path(0).isContainerNode() ? value.valueStream().map(JsonNode::toString) : null);
  }
}
