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
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Posts an incident's news as JSON, signed as Standard Webhooks 1.0.0 says. */
public final class WebhookConnector implements Connector {
  private static final String HMAC = "HmacSHA256";
  private static final int SHORTEST_KEY = 24;

  private static final Setting<List<SecretKeySpec>> SECRET =
      new Setting<>(
          "secret",
          "",
          DestinationSettings.discreet(
              WebhookConnector::parseKeys,
              "whsec_ and 24 bytes or more in Base64, as from: openssl rand -base64 32"));
  private static final Setting<Integer> MAX_ALERTS =
      new Setting<>(
          "most-alerts",
          "20",
          DestinationSettings.discreet(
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

  private WebhookConnector(DestinationSettings options) {
    endpoint = new HttpEndpoint(options);
    keys = options.secret(SECRET);
    maxAlerts = options.get(MAX_ALERTS);
    grouping = GroupingPolicy.of(options);
  }

  @Override
  public Optional<GroupingPolicy> grouping() {
    return Optional.of(grouping);
  }

  @Override
  public void send(Notification message) throws DeliveryException, InterruptedException {
    String body = payload(message).toString();
    String id = id(message);
    String time = Long.toString(Instant.now().getEpochSecond());
    byte[] signed = String.join(".", id, time, body).getBytes(UTF_8);
    String signatures = keys.stream().map(key -> "v1," + sign(key, signed)).collect(joining(" "));
    endpoint.post(
        body, Map.of("webhook-id", id, "webhook-timestamp", time, "webhook-signature", signatures));
  }

  private ObjectNode payload(Notification message) {
    IncidentSummary digest = IncidentSummary.of(message);
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("type", digest.isResolved() ? "incident.resolved" : "incident.firing")
            .put("timestamp", digest.time().toString());
    ObjectNode data =
        json.putObject("data")
            .put("incident", digest.lead().getIncident())
            .put("severity", AlertJson.word(digest.severity()))
            .put("job", digest.lead().getJob())
            .put("user", digest.lead().getUser())
            .put("firing", digest.firing().size())
            .put("changed", digest.news().size());
    replaced(message).forEach(data.putArray("replaces")::add);
    ArrayNode alerts = data.putArray("alerts");
    digest.news().stream()
        .limit(maxAlerts)
        .forEach(alert -> alerts.addRawValue(new RawValue(AlertJson.format(alert))));
    return json;
  }

  /** Incidents whose last alerts this one has taken over: they get no resolution of their own. */
  private static List<String> replaced(Notification message) {
    Set<String> firing = message.firing().stream().map(Alert::getIncident).collect(toSet());
    return message.changes().stream()
        .filter(AlertChange::moves)
        .map(change -> Objects.requireNonNull(change.before()).getIncident())
        .distinct()
        .filter(incident -> !firing.contains(incident))
        .toList();
  }

  /** The same for the same news, whichever notifier sends it and however often. */
  private static String id(Notification message) {
    String news =
        message.changes().stream()
            .map(change -> change.after().getId() + "@" + change.offset())
            .collect(joining(" "));
    return "msg_" + UUID.nameUUIDFromBytes(news.getBytes(UTF_8));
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
    if (keys.stream().anyMatch(key -> key.length < SHORTEST_KEY)) {
      throw new IllegalArgumentException("too short");
    }
    return keys.stream().map(key -> new SecretKeySpec(key, HMAC)).toList();
  }
}
