package dev.chunkwatch.streams.engine;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FoundFiles;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The content of an alert, as a detector gives it. The engine adds its id, key and times. */
public final class AlertDraft {
  private static final ObjectMapper JSON = new ObjectMapper();

  final Severity severity;
  final ObjectNode evidence = JSON.createObjectNode();
  @Nullable Writer writer;
  String summary = "";
  String advice = "";
  @Nullable String incident;
  @Nullable Incident origin;
  @Nullable String occurrence;
  @Nullable String mount;
  @Nullable Long bytesAtRisk;
  @Nullable FoundFiles files;

  private AlertDraft(Severity severity) {
    this.severity = severity;
  }

  public static AlertDraft of(Severity severity) {
    return new AlertDraft(severity);
  }

  /** Gives the alert this writer's job, user and host. */
  public AlertDraft about(@Nullable Writer writer) {
    this.writer = writer;
    return this;
  }

  /** What happened, in one sentence. */
  public AlertDraft summary(String sentence) {
    summary = sentence;
    return this;
  }

  /** What to do, in one sentence. */
  public AlertDraft advice(String sentence) {
    advice = sentence;
    return this;
  }

  /** Adds a number, text, list, map or null to the evidence. */
  public AlertDraft evidence(String name, @Nullable Object value) {
    evidence.set(name, JSON.valueToTree(value));
    return this;
  }

  /** The mount point, for an alert that is not about a target. */
  public AlertDraft mount(String point) {
    mount = point;
    return this;
  }

  /** The count of the files that a job was expected to leave. */
  public AlertDraft files(FoundFiles count) {
    files = count;
    return this;
  }

  /** How much of the target is lost or in doubt; null if that is not known. */
  public AlertDraft atRisk(@Nullable Long bytes) {
    bytesAtRisk = bytes;
    return this;
  }

  /**
   * Names what has happened. An alert that was closed by hand fires anew only if this changes or
   * its severity rises. The default is the writer's run.
   */
  public AlertDraft occurrence(Object what) {
    occurrence = what.toString();
    return this;
  }

  /** Puts a new alert into an incident that may be another job's. It then stays there. */
  public AlertDraft partOf(@Nullable Incident first) {
    origin = first;
    return this;
  }

  /** Groups it with the job's alerts of other kinds that name the same incident. */
  public AlertDraft partOfIncident(String name) {
    incident = name;
    return this;
  }

  String occurrenceOrRun() {
    return occurrence != null ? occurrence : writer == null ? "" : writer.getRun();
  }

  /** Writes the content into a new alert, or into the next state of {@code old}. */
  void fill(Alert.Builder alert, @Nullable Alert old, Key key) {
    if (old != null && severity.compareTo(old.getSeverity()) > 0) {
      // Whoever acknowledged the warning has not seen the more severe alert.
      alert.setAcknowledgement(null);
    }
    alert
        .setSeverity(severity)
        .setSummary(summary)
        .setAdvice(advice)
        .setFiles(files)
        .setEvidence(evidence.toString());
    if (bytesAtRisk != null) {
      alert.setBytesAtRisk(bytesAtRisk);
    }
    if (mount != null) {
      alert.setMount(mount);
    }
    String name = Objects.requireNonNullElse(incident, alert.getKind());
    if (origin == null) {
      alert.setIncident((writer == null ? Incident.of(name, key) : Incident.of(name, writer)).id());
    } else if (old == null) {
      alert.setIncident(origin.id());
    }
    if (writer != null) {
      alert
          .setJob(writer.getJob())
          .setUser(writer.getUser())
          .setCluster(writer.getCluster())
          .setHost(writer.getHost())
          .setRun(writer.getRun())
          .setSchedulerJob(writer.getSchedulerJob())
          .setTask(writer.getTask())
          .setSubmission(writer.getSubmission())
          .setSchedulerAttempt(writer.getAttempt());
    }
  }
}
