package dev.chunkwatch.streams.engine;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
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

  /** Groups it with the job's alerts of other kinds that name the same incident. */
  public AlertDraft partOfIncident(String name) {
    incident = name;
    return this;
  }
}
