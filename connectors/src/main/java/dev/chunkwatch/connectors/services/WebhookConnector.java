package dev.chunkwatch.connectors.services;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.api.AlertChange;
import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.api.GroupingPolicy;
import dev.chunkwatch.connectors.api.IncidentSummary;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Setting;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Posts an incident's news as JSON, signed as Standard Webhooks 1.0.0 says. */
public final class WebhookConnector implements Connector {
  private static final String HMAC = "HmacSHA256";
  private static final int MIN_KEY_BYTES = 24;

  private static final Setting<List<SecretKeySpec>> SECRET =
      new Setting<>(
          "secret",
          "",
          DestinationSettings.withoutQuoting(
              WebhookConnector::parseKeys,
              "whsec_ and 24 bytes or more in Base64, as from: openssl rand -base64 32"));
  private static final Setting<Integer> MAX_ALERTS =
      new Setting<>(
          "most-alerts",
          "20",
          DestinationSettings.withoutQuoting(
              Setting.count("most-alerts", 1).parser(), "a whole number above 0"));

  public static final Type TYPE =
      new Type(
          "webhook",
          Severity.WARNING,
          HttpEndpoint.settingsWith(
              SECRET,
              DestinationSettings.fileOf(SECRET),
              MAX_ALERTS,
              GroupingPolicy.WAIT,
              GroupingPolicy.INTERVAL),
          WebhookConnector::new);

  private final HttpEndpoint endpoint;
  private final List<SecretKeySpec> keys;
  private final int maxAlerts;
  private final GroupingPolicy grouping;

  private WebhookConnector(DestinationSettings settings) {
    endpoint = new HttpEndpoint(settings);
    keys = settings.secret(SECRET);
    maxAlerts = settings.get(MAX_ALERTS);
    grouping = GroupingPolicy.of(settings);
  }

  @Override
  public Optional<GroupingPolicy> grouping() {
    return Optional.of(grouping);
  }

  @Override
  public void send(Notification notification) throws DeliveryException, InterruptedException {
    String body = payload(notification).toString();
    String id = "msg_" + notification.id();
    String time = Long.toString(Instant.now().getEpochSecond());
    byte[] signed = String.join(".", id, time, body).getBytes(UTF_8);
    String signatures = keys.stream().map(key -> "v1," + sign(key, signed)).collect(joining(" "));
    endpoint.post(
        body, Map.of("webhook-id", id, "webhook-timestamp", time, "webhook-signature", signatures));
  }

  private ObjectNode payload(Notification notification) {
    IncidentSummary summary = IncidentSummary.of(notification);
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("type", summary.isResolved() ? "incident.resolved" : "incident.firing")
            .put("timestamp", summary.time().toString());
    ObjectNode data =
        json.putObject("data")
            .put("incident", summary.lead().getIncident())
            .put("severity", AlertJson.word(summary.severity()))
            .put("job", summary.lead().getJob())
            .put("user", summary.lead().getUser())
            .put("firing", summary.firing().size())
            .put("changed", summary.news().size());
    replaced(notification).forEach(data.putArray("replaces")::add);
    ArrayNode alerts = data.putArray("alerts");
    summary.news().stream()
        .limit(maxAlerts)
        .forEach(alert -> alerts.addRawValue(new RawValue(AlertJson.format(alert))));
    return json;
  }

  /** Incidents whose last alerts have moved to this one. They get no resolution of their own. */
  private static List<String> replaced(Notification notification) {
    Set<String> firing = notification.firing().stream().map(Alert::getIncident).collect(toSet());
    return notification.changes().stream()
        .filter(AlertChange::changesIncident)
        .map(change -> Objects.requireNonNull(change.before()).getIncident())
        .distinct()
        .filter(incident -> !firing.contains(incident))
        .toList();
  }

  private static String sign(SecretKeySpec key, byte[] content) {
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(key);
      return Base64.getEncoder().encodeToString(mac.doFinal(content));
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every JVM has " + HMAC, e);
    }
  }

  /** There are two while a key is being replaced. */
  private static List<SecretKeySpec> parseKeys(String text) {
    List<byte[]> keys =
        Arrays.stream(text.split("[,\\s]+", -1))
            .map(key -> Base64.getDecoder().decode(key.replaceFirst("^whsec_", "")))
            .toList();
    if (keys.stream().anyMatch(key -> key.length < MIN_KEY_BYTES)) {
      throw new IllegalArgumentException("too short");
    }
    return keys.stream().map(key -> new SecretKeySpec(key, HMAC)).toList();
  }
}
