package dev.chunkwatch.console;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.files.FileQueries;
import dev.chunkwatch.queries.listing.SiteView;
import dev.chunkwatch.queries.listing.TargetSummary;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.ConflictResponse;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.NotFoundResponse;
import java.util.List;
import java.util.Map;

/** What the body of one POST can ask of the monitor. Each method returns the API's answer. */
record Actions(SiteView site, JsonNode body) {
  static final List<String> ALERT_FIELDS = List.of("id", "by", "note");

  private interface AlertRequest {
    /** Sends it for some of these alerts, and returns those. */
    List<Alert> send(List<Alert> firing, String by, String note) throws InterruptedException;
  }

  Object acknowledge() throws InterruptedException {
    return sendForFiring(
        (firing, by, note) -> {
          List<Alert> chosen = AlertQueries.toAcknowledge(firing, List.of(text("id")), by, note);
          new AlertQueries(site.records()).acknowledge(chosen, by, note);
          return chosen;
        });
  }

  Object resolve() throws InterruptedException {
    return sendForFiring(
        (firing, by, note) -> {
          new AlertQueries(site.records()).resolve(firing, by, note);
          return firing;
        });
  }

  Object revalidate() throws InterruptedException {
    String key = text("key");
    TargetSummary target = Routes.target(key, site.lists()).target();
    if (target.removed()) {
      throw new ConflictResponse("it was deleted or renamed away");
    } else if (!site.owns(target.jobId())) {
      throw new ForbiddenResponse("your job did not write it last; use chunkwatch revalidate");
    }
    return Map.of("request", new FileQueries(site.records()).requestVerdict(key));
  }

  private Object sendForFiring(AlertRequest request) throws InterruptedException {
    List<Alert> named;
    try (var found = new AlertQueries(site.records()).openNamed(List.of(text("id")))) {
      named = found.values();
    }
    List<Alert> firing = named.stream().filter(AlertQueries::isFiring).toList();
    if (firing.isEmpty()) {
      throw named.isEmpty()
          ? new NotFoundResponse("no alert or incident has this id")
          : new ConflictResponse("it has resolved already");
    }
    String proven = site.viewer().user();
    try {
      List<Alert> sent =
          request.send(
              firing, proven.isEmpty() ? text("by") : proven, body.path("note").asText(""));
      return Map.of("alerts", sent.stream().map(Alert::getId).toList());
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse(String.valueOf(e.getMessage()));
    }
  }

  private String text(String field) {
    if (!body.path(field).isTextual()) {
      throw new BadRequestResponse("the body needs the text " + field);
    }
    return body.get(field).asText();
  }
}
