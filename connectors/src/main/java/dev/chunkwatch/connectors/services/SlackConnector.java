package dev.chunkwatch.connectors.services;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.api.GroupingPolicy;
import dev.chunkwatch.connectors.api.IncidentSummary;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.api.SafeText;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Posts an incident's news to a Slack incoming webhook, all of it as plain text. */
public final class SlackConnector implements Connector {
  public static final Type TYPE =
      new Type(
          "slack",
          Severity.WARNING,
          HttpEndpoint.settingsWith(GroupingPolicy.WAIT, GroupingPolicy.INTERVAL),
          SlackConnector::new);

  // Block Kit's limits.
  private static final int MAX_HEADER_LENGTH = 150;
  private static final int MAX_SECTION_LENGTH = 3000;
  private static final int MAX_SECTIONS = 48;

  private static final int PATHS_SHOWN = 3;
  private static final int MAX_PATH_LENGTH = 300;

  private final HttpEndpoint endpoint;
  private final GroupingPolicy grouping;

  private SlackConnector(DestinationSettings settings) {
    endpoint = new HttpEndpoint(settings);
    grouping = GroupingPolicy.of(settings);
  }

  @Override
  public Optional<GroupingPolicy> grouping() {
    return Optional.of(grouping);
  }

  @Override
  public Duration minInterval() {
    return Duration.ofSeconds(1);
  }

  @Override
  public void send(Notification notification) throws DeliveryException, InterruptedException {
    IncidentSummary summary = IncidentSummary.of(notification);
    String headline = escape(List.of(headline(summary)), MAX_HEADER_LENGTH);
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("text", headline)
            .put("mrkdwn", false)
            .put("unfurl_links", false)
            .put("unfurl_media", false);
    ArrayNode blocks = json.putArray("blocks");
    blocks.addObject().put("type", "header").set("text", plain(headline));
    summary.news().stream()
        .collect(groupingBy(SlackConnector::title, LinkedHashMap::new, toList()))
        .values()
        .stream()
        .limit(MAX_SECTIONS)
        .map(alike -> plain(escape(section(alike), MAX_SECTION_LENGTH)))
        .forEach(text -> blocks.addObject().put("type", "section").set("text", text));
    blocks
        .addObject()
        .put("type", "context")
        .putArray("elements")
        .add(plain(escape(List.of(footer(summary)), MAX_SECTION_LENGTH)));
    endpoint.post(json.toString(), Map.of());
  }

  private static String headline(IncidentSummary summary) {
    Alert lead = summary.lead();
    String state = summary.isResolved() ? "RESOLVED" : summary.severity().name();
    List<Alert> alerts = summary.isResolved() ? summary.news() : summary.firing();
    String kinds = alerts.stream().map(Alert::getKind).distinct().collect(joining(", "));
    String count = alerts.size() == 1 ? "" : " (" + Units.count(alerts.size(), "alert") + ")";
    return state + " " + kinds + count + (lead.getJob() == null ? "" : " in job " + lead.getJob());
  }

  private static String title(Alert alert) {
    boolean resolved = alert.getState() == AlertState.RESOLVED;
    return "%s: %s"
        .formatted(alert.getKind(), resolved ? "resolved" : AlertJson.word(alert.getSeverity()));
  }

  /** Describes alerts of one kind and severity by the first of them, and lists a few paths. */
  private static List<String> section(List<Alert> alike) {
    Alert first = alike.get(0);
    List<String> paths = alike.stream().map(Alert::getPath).filter(Objects::nonNull).toList();
    List<String> lines = new ArrayList<>(List.of(title(first)));
    paths.stream()
        .limit(PATHS_SHOWN)
        .forEach(path -> lines.add(SafeText.shorten(path, MAX_PATH_LENGTH)));
    if (paths.size() > PATHS_SHOWN) {
      lines.add("and " + Units.count(paths.size() - PATHS_SHOWN, "more target"));
    }
    if (first.getState() == AlertState.RESOLVED) {
      Duration lasted = Duration.between(first.getFiredAt(), first.getUpdatedAt());
      lines.add("For %s: %s".formatted(Units.duration(lasted), first.getSummary()));
      if (first.getResolution() != null) {
        lines.add("Why it resolved: " + first.getResolution());
      }
      return lines;
    }
    lines.add(first.getSummary());
    if (first.getVerdict() != null) {
      lines.add("Verdict: " + AlertJson.word(first.getVerdict()));
    }
    lines.add("What to do: " + first.getAdvice());
    return lines;
  }

  private static String footer(IncidentSummary summary) {
    Alert lead = summary.lead();
    return Stream.of(
            summary.time().truncatedTo(ChronoUnit.SECONDS).toString(),
            lead.getUser(),
            lead.getHost(),
            "chunkwatch alerts --incident " + Shell.quote(lead.getIncident()))
        .filter(Objects::nonNull)
        .collect(joining(" · "));
  }

  private static ObjectNode plain(String text) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("type", "plain_text")
        .put("text", text)
        .put("emoji", false);
  }

  private static String escape(List<String> lines, int maxLength) {
    String text = lines.stream().map(SafeText::escape).collect(joining("\n"));
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    return SafeText.shorten(escaped, maxLength).replaceFirst("&[a-z]*…$", "…");
  }
}
