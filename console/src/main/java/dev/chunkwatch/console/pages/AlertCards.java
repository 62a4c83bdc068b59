package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.badge;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.queries.listing.ListingSnapshot;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;

/** Alerts in full: what happened, what to do, and the evidence. */
enum AlertCards {
  /** With links and actions, and with times as ages. */
  LIVE,
  /** For a page that is read later and elsewhere. */
  ON_PAPER;

  Html of(List<Alert> alerts) {
    return Html.of("{}", alerts.stream().map(this::card));
  }

  /** Quoted commands in a rule's sentence are set as code, unless a name could pass for one. */
  static Html sentence(Alert alert, String text) {
    String[] parts = text.split("`", -1);
    if (parts.length % 2 == 0
        || (alert.getPath() + alert.getJob() + alert.getEvidence()).contains("`")) {
      return Html.of("{}", text);
    }
    return Html.of(
        "{}",
        IntStream.range(0, parts.length)
            .mapToObj(at -> at % 2 == 0 ? parts[at] : Html.of("<code>{}</code>", parts[at])));
  }

  static Html acknowledgeButton(String id) {
    return Html.of("<button type='button' data-acknowledge='{}'>Acknowledge</button>", id);
  }

  private Html card(Alert alert) {
    boolean firing = ListingSnapshot.fires(alert);
    return Html.of(
        """
        <article class='alert {}' id='alert-{}'><header>{}{}<h3>{}</h3>\
        <span class='faint grow'>{}</span>{}</header>\
        <p class='subject'>{}</p><p>{}</p>{}{}\
        <details><summary>Evidence</summary><dl class='facts'>{}<dt>alert id<dd><code>{}</code></dl></details></article>
        """,
        firing ? AlertJson.word(alert.getSeverity()) : "resolved",
        alert.getId(),
        badge(alert.getState()).onlyIf(!firing),
        firing ? badge(alert.getSeverity()) : Html.NONE,
        alert.getKind(),
        firing
            ? Html.of("fired {}", time(alert.getFiredAt()))
            : Html.of(
                "{}, fired {}, resolved {}",
                AlertJson.word(alert.getSeverity()),
                time(alert.getFiredAt()),
                time(alert.getUpdatedAt())),
        acknowledgeButton(alert.getId())
            .onlyIf(this == LIVE && firing && alert.getAcknowledgement() == null),
        subject(alert),
        sentence(alert, alert.getSummary()),
        Html.of("<p><strong>What to do:</strong> {}</p>", sentence(alert, alert.getAdvice())),
        acknowledgement(alert),
        AlertJson.evidence(alert)
            .propertyStream()
            .map(fact -> Html.of("<dt>{}<dd>{}", fact.getKey(), shown(fact.getValue()))),
        alert.getId());
  }

  private Html subject(Alert alert) {
    String path = alert.getPath();
    String job = alert.getJob();
    Html target = path == null ? Html.NONE : Parts.path(path);
    return Html.of(
        "{}{}{}",
        this == LIVE && path != null
            ? Tables.rowLink(Links.target(alert.getKey()), target)
            : target,
        Html.of(
                " <span><span class='faint'>job</span> {}</span>",
                this == LIVE ? Parts.jobLink(JobId.of(alert).orElse(null)) : job)
            .onlyIf(job != null),
        Html.of(" <span class='faint'>{} on {}</span>", alert.getUser(), alert.getHost())
            .onlyIf(alert.getHost() != null));
  }

  private Html acknowledgement(Alert alert) {
    Acknowledgement taken = alert.getAcknowledgement();
    return taken == null
        ? Html.NONE
        : Html.of(
            "<p class='acknowledged'>Acknowledged by <strong>{}</strong> {}{}</p>",
            taken.getBy(),
            time(taken.getAt()),
            taken.getNote().isEmpty() ? "" : ": " + taken.getNote());
  }

  private Html time(Instant time) {
    return this == LIVE ? Parts.ago(time) : Html.of("{}", Parts.date(time));
  }

  private static Html shown(JsonNode value) {
    if (value.isArray() && value.path(0).isContainerNode()) {
      return Html.of("{}", value.valueStream().map(item -> Html.of("<div>{}</div>", shown(item))));
    }
    return Html.of("<code>{}</code>", value.isTextual() ? value.asText() : value.toString());
  }
}
