package dev.chunkwatch.schemas;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import java.util.Locale;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/** An alert as plain JSON: the form of the JSON topic and of {@code alerts --json}. */
public final class AlertJson {
  private static final ObjectMapper JSON = new ObjectMapper();

  private AlertJson() {}

  /** Formats the alert as one line. */
  public static String format(Alert alert) {
    return tree(alert).toString();
  }

  public static ObjectNode tree(Alert alert) {
    boolean resolved = alert.getState() == AlertState.RESOLVED;
    ObjectNode json =
        JSON.createObjectNode()
            .put("id", alert.getId())
            .put("kind", alert.getKind())
            .put("severity", word(alert.getSeverity()))
            .put("state", word(alert.getState()))
            .put("job", alert.getJob())
            .put("path", alert.getPath())
            .put("summary", alert.getSummary())
            .put("advice", alert.getAdvice());
    json.set("evidence", evidence(alert));
    return json.put("incident", alert.getIncident())
        .put("verdict", alert.getVerdict() == null ? null : word(alert.getVerdict()))
        .put("verdict_detail", alert.getVerdictDetail())
        .put("fired_at", alert.getFiredAt().toString())
        .put("updated_at", alert.getUpdatedAt().toString())
        .put("resolved_at", resolved ? alert.getUpdatedAt().toString() : null)
        .put("user", alert.getUser())
        .put("cluster", JobId.of(alert).map(JobId::namedCluster).orElse(null))
        .put("host", alert.getHost())
        .put("run", alert.getRun())
        .put("scheduler_job_id", alert.getSchedulerJob())
        .put("task", alert.getTask())
        .put("attempt", alert.getAttempt())
        .put("mount", alert.getMount())
        .put("bytes_at_risk", alert.getBytesAtRisk())
        .put("resolution", alert.getResolution())
        .set("acknowledged", acknowledged(alert.getAcknowledgement()));
  }

  private static JsonNode acknowledged(@Nullable Acknowledgement taken) {
    return taken == null
        ? JSON.nullNode()
        : JSON.createObjectNode()
            .put("by", taken.getBy())
            .put("at", taken.getAt().toString())
            .put("note", taken.getNote());
  }

  public static JsonNode evidence(Alert alert) {
    try {
      return JSON.readTree(alert.getEvidence());
    } catch (JsonProcessingException e) {
      throw new SerializationException("the evidence of alert " + alert.getId() + " is no JSON", e);
    }
  }

  /** How a constant of the schemas is spelled for people and in JSON. */
  public static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
