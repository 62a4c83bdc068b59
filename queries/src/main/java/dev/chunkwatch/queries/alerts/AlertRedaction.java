package dev.chunkwatch.queries.alerts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import java.util.Objects;
import java.util.regex.Pattern;

/** Takes other users' jobs and processes out of an alert about a target that they shared. */
public final class AlertRedaction {
  private AlertRedaction() {}

  /** The alert as its own user may see it. */
  public static Alert forOwner(Alert alert) {
    if (!(AlertJson.evidence(alert) instanceof ObjectNode evidence)) {
      return alert;
    }
    String summary = alert.getSummary();
    boolean changed = false;
    for (JsonNode writer : evidence.path("writers")) {
      if (writer instanceof ObjectNode facts
          && isForeign(alert, facts.path("job"), facts.path("user"))) {
        summary = mention(facts).matcher(summary).replaceAll("another user's process");
        facts.properties().forEach(field -> field.setValue(facts.nullNode()));
        facts.put("job", JobId.WITHHELD.name());
        changed = true;
      }
    }
    JsonNode previous = evidence.path("previous_job");
    if (isForeign(alert, previous, evidence.path("previous_user"))) {
      summary = summary.replace("What job " + previous.asText() + " ", "What another job ");
      evidence.put("previous_job", JobId.WITHHELD.name()).putNull("previous_user");
      changed = true;
    }
    return changed
        ? Alert.newBuilder(alert).setSummary(summary).setEvidence(evidence.toString()).build()
        : alert;
  }

  /** Where no user is named, only the alert's own job is known to be its user's. */
  private static boolean isForeign(Alert alert, JsonNode job, JsonNode user) {
    return job.isTextual()
        && !(user.isTextual()
            ? Objects.equals(user.asText(), alert.getUser())
            : Objects.equals(job.asText(), alert.getJob()));
  }

  /** Matches a writer as a summary names it, such as "task 3, rank 0, pid 4711 on node7". */
  private static Pattern mention(JsonNode writer) {
    String process = "pid %s on %s".formatted(writer.path("pid"), writer.path("host").asText());
    return Pattern.compile(
        "(task \\S+, )?(rank \\d+, )?" + Pattern.quote(process), Pattern.CASE_INSENSITIVE);
  }
}
