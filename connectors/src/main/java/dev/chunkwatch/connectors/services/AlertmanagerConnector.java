package dev.chunkwatch.connectors.services;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.api.AlertChange;
import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.api.SafeText;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Mirrors what fires in Alertmanager, by its API v2. The alerts of one incident, kind and severity
 * are one alert there. Labels are its identity, so a rise in severity starts another. The first is
 * kept firing until the incident ends, since Alertmanager would otherwise report it as resolved.
 */
public final class AlertmanagerConnector implements Connector {
  private static final Setting<Duration> RESEND =
      DestinationSettings.duration("resend", "1m", Duration.ofMillis(1), Duration.ofHours(24));

  /**
   * Long, because Alertmanager resolves an alert that expires while the notifier is down or idle.
   */
  private static final Setting<Duration> EXPIRE = DestinationSettings.duration("expire", "24h");

  public static final Type TYPE =
      new Type(
          "alertmanager",
          Severity.WARNING,
          HttpEndpoint.settingsWith(RESEND, EXPIRE),
          AlertmanagerConnector::new);

  private static final Duration TEST_LIFETIME = Duration.ofMinutes(5);
  private static final int MAX_ALERTS_PER_REQUEST = 100;
  private static final int PATHS_SHOWN = 10;
  private static final int MAX_TEXT_LENGTH = 1000;

  private final HttpEndpoint endpoint;
  private final Duration resendInterval;
  private final Duration expire;

  private record Labels(
      String incident,
      String kind,
      Severity severity,
      @Nullable String job,
      @Nullable String user) {
    static Labels of(Alert alert) {
      return new Labels(
          alert.getIncident(),
          alert.getKind(),
          alert.getSeverity(),
          alert.getJob(),
          alert.getUser());
    }
  }

  private AlertmanagerConnector(DestinationSettings settings) {
    endpoint = new HttpEndpoint(settings, "/api/v2/alerts");
    resendInterval = settings.get(RESEND);
    expire = settings.get(EXPIRE);
    if (expire.compareTo(resendInterval.multipliedBy(2)) < 0) {
      throw settings.invalid(EXPIRE.key(), "it must be at least twice " + RESEND.key());
    }
  }

  /** Lets changes accumulate, since each notification describes its whole incident. */
  @Override
  public Duration minInterval() {
    return Duration.ofMillis(500);
  }

  @Override
  public Optional<Duration> resendInterval() {
    return Optional.of(resendInterval);
  }

  @Override
  public void send(Notification notification) throws DeliveryException, InterruptedException {
    Instant now = Instant.now();
    Map<Labels, List<Alert>> firing = byLabels(notification.firing());
    Set<String> incidents = firing.keySet().stream().map(Labels::incident).collect(toSet());
    Map<Labels, ObjectNode> byLabels = new LinkedHashMap<>();
    firing.forEach(
        (labels, alerts) -> {
          Duration lifetime = labels.kind().equals(Notification.TEST_KIND) ? TEST_LIFETIME : expire;
          byLabels.put(labels, describe(labels, alerts, now, now.plus(lifetime)));
        });
    notification
        .superseded()
        .forEach(
            (incident, earlier) -> {
              if (incidents.contains(incident)) {
                byLabels(earlier)
                    .forEach(
                        (labels, alerts) -> {
                          ObjectNode json = describe(labels, alerts, now, now.plus(expire));
                          put(json.withObjectProperty("annotations"), "superseded_by", incident);
                          byLabels.putIfAbsent(labels, json);
                        });
              }
            });
    ended(notification)
        .forEach(
            (labels, byId) -> {
              List<Alert> alerts = List.copyOf(byId.values());
              Instant end =
                  clamp(Collections.max(alerts.stream().map(Alert::getUpdatedAt).toList()), now);
              byLabels.putIfAbsent(labels, describe(labels, alerts, end, end));
            });
    List<ObjectNode> all = List.copyOf(byLabels.values());
    for (int from = 0; from < all.size(); from += MAX_ALERTS_PER_REQUEST) {
      List<ObjectNode> some =
          all.subList(from, Math.min(all.size(), from + MAX_ALERTS_PER_REQUEST));
      endpoint.post(JsonNodeFactory.instance.arrayNode().addAll(some).toString(), Map.of());
    }
  }

  private static Map<Labels, List<Alert>> byLabels(List<Alert> alerts) {
    return alerts.stream().collect(groupingBy(Labels::of, LinkedHashMap::new, toList()));
  }

  /** The labels that may have ceased to fire, each with the changed alerts that tell why, by id. */
  private static Map<Labels, Map<String, Alert>> ended(Notification notification) {
    Map<Labels, Map<String, Alert>> ended = new LinkedHashMap<>();
    Map<String, Alert> lastOfIncident = new HashMap<>();
    for (AlertChange change : notification.changes()) {
      Alert before = change.before();
      if (before != null) {
        ended
            .computeIfAbsent(Labels.of(before), labels -> new LinkedHashMap<>())
            .put(before.getId(), change.after());
      }
      lastOfIncident.put(change.after().getIncident(), change.after());
    }
    lastOfIncident.forEach(
        (incident, last) -> {
          for (Alert earlier : notification.superseded().getOrDefault(incident, List.of())) {
            ended.putIfAbsent(Labels.of(earlier), Map.of(last.getId(), last));
          }
        });
    return ended;
  }

  private static ObjectNode describe(
      Labels labels, List<Alert> alerts, Instant latestStart, Instant end) {
    Instant start = Collections.min(alerts.stream().map(Alert::getFiredAt).toList());
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("startsAt", clamp(start, latestStart).toString())
            .put("endsAt", end.toString());
    ObjectNode identity = json.putObject("labels").put("service", "chunkwatch");
    put(identity, "alertname", labels.kind());
    put(identity, "severity", AlertJson.word(labels.severity()));
    put(identity, "incident", labels.incident());
    put(identity, "job", labels.job());
    put(identity, "user", labels.user());

    Alert first = alerts.get(0);
    String others =
        alerts.size() == 1 ? "" : " And " + Units.count(alerts.size() - 1, "more alert") + ".";
    ObjectNode annotations =
        json.putObject("annotations").put("count", Integer.toString(alerts.size()));
    put(annotations, "summary", first.getSummary() + others);
    put(annotations, "description", first.getAdvice());
    put(annotations, "resolution", first.getResolution());
    put(annotations, "host", first.getHost());
    put(
        annotations,
        "verdict",
        first.getVerdict() == null ? null : AlertJson.word(first.getVerdict()));
    String paths =
        alerts.stream()
            .map(Alert::getPath)
            .filter(Objects::nonNull)
            .limit(PATHS_SHOWN)
            .map(AlertmanagerConnector::text)
            .collect(joining("\n"));
    if (!paths.isEmpty()) {
      annotations.put("paths", paths);
    }
    return json;
  }

  /** Alertmanager refuses a start after the end, and the broker's clock is not ours. */
  private static Instant clamp(Instant time, Instant latest) {
    return Collections.min(List.of(Collections.max(List.of(time, Instant.EPOCH)), latest));
  }

  private static void put(ObjectNode json, String name, @Nullable String value) {
    if (value != null && !value.isEmpty()) {
      json.put(name, text(value));
    }
  }

  /**
   * Escapes angle brackets, since Alertmanager passes text on to Slack, where they mention people.
   */
  private static String text(String value) {
    return SafeText.shorten(
        SafeText.escape(value).replace("<", "\\x3c").replace(">", "\\x3e"), MAX_TEXT_LENGTH);
  }
}
