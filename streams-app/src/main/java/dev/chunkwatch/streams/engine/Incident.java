package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;

/** The alerts that have one cause. Its id is derived from a name and from where the cause lies. */
public record Incident(String id) {
  /** The name for all that follows from a job's failure. */
  public static final String JOB_DEATH = "death";

  /** In one attempt of a job, over all its tasks. */
  public static Incident of(String name, Writer writer) {
    return of(
        name, writer.getUser(), JobId.text(writer), writer.getSubmission(), writer.getAttempt());
  }

  public static Incident of(String name, Key key) {
    return new Incident(AlertIds.of(name, key));
  }

  /** In the attempt that an alert is about. */
  static Incident of(String name, Alert alert) {
    String job = JobId.of(alert).map(JobId::toString).orElse("");
    return of(
        name,
        String.valueOf(alert.getUser()),
        job,
        alert.getSubmission(),
        alert.getSchedulerAttempt());
  }

  private static Incident of(String name, String user, String job, String submission, int attempt) {
    return new Incident(AlertIds.of(name, user, job, submission, attempt));
  }
}
