package dev.chunkwatch.streams.detector.agentlost;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.node.NodeLiveness;
import dev.chunkwatch.streams.projection.node.NodeSilence.Meaning;
import dev.chunkwatch.streams.projection.node.TrackedNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** A node where a job has open targets has gone silent. */
public final class AgentLostDetector implements Detector {
  private static final int MAX_NAMED = 20;

  @Override
  public AlertKind kind() {
    return AlertKind.AGENT_LOST;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var node = reactions.of(Key.Kind.NODE);
    node.on(Signal.NodeSilent.class, (context, silent) -> raise(context, silent.meaning()));
    node.on(
        Signal.NodeCaughtUp.class,
        (context, caughtUp) ->
            context.alerts().resolveAll("The node is back, and has sent its backlog."));
    node.on(Watch.class, AgentLostDetector::resolveIfNothingIsOpen);
  }

  /** A requeued job never returns to the node, but it repairs the files that were open there. */
  private static void resolveIfNothingIsOpen(DetectorContext context, Watch watch) {
    String job = JobId.text(watch.getWriter());
    if (!watch.getWatching()
        && context.alerts().isFiring(job)
        && NodeLiveness.targetWriters(context).stream()
            .noneMatch(writer -> JobId.text(writer).equals(job))) {
      context.alerts().resolve(job, "The job no longer has a target open on that node.");
    }
  }

  /**
   * One alert for each job, since that is how people look for theirs. The loss of a node where a
   * job had no target open harms no data, and raises none.
   */
  private static void raise(DetectorContext context, Meaning meaning) {
    TrackedNode node = Objects.requireNonNull(TrackedNode.of(context));
    Map<String, Writer> writers = new TreeMap<>();
    Map<String, List<String>> paths = new HashMap<>();
    NodeLiveness.watchers(context)
        .forEach(
            (watcher, writer) -> {
              Key key = Key.parse(watcher);
              String job = JobId.text(writer);
              if (key.kind() == Key.Kind.TARGET) {
                paths.computeIfAbsent(job, unused -> new ArrayList<>()).add(key.path());
              }
              if (paths.getOrDefault(job, List.of()).size() <= 1) {
                writers.put(job, writer);
              }
            });
    writers.forEach(
        (job, writer) -> {
          List<String> open = paths.getOrDefault(job, List.of());
          if (open.isEmpty() && meaning == Meaning.LOST) {
            context
                .alerts()
                .resolve(job, "The node is lost, but the job had no target open there.");
          } else {
            AlertDraft draft = draft(node, meaning, writer, open);
            context.alerts().raise(job, Long.toString(context.offset()), draft);
          }
        });
  }

  private static AlertDraft draft(
      TrackedNode node, Meaning meaning, Writer writer, List<String> open) {
    String silent =
        "Nothing has been heard from %s since %s, and the job had %s open there"
            .formatted(writer.getHost(), node.lastSeen(), Units.count(open.size(), "target"));
    AlertDraft draft =
        switch (meaning) {
          case SUSPENDED ->
              AlertDraft.of(Severity.INFO)
                  .summary(silent + "; it is suspended.")
                  .advice("Nothing, unless the job should be running.")
                  .evidence("suspended", true);
          case UNDECIDED, DOUBTED ->
              AlertDraft.of(Severity.WARNING)
                  .summary(silent + "; it may be suspended, or have been killed with its agent.")
                  .advice(
                      "Run `chunkwatch status --wait` for the job where the scheduler can be asked.");
          case LOST ->
              AlertDraft.of(Severity.CRITICAL)
                  .summary(silent + ".")
                  .advice(
                      "Ask the scheduler whether the node and the job still run; if they do, see"
                          + " why the agent there cannot reach Kafka.");
        };
    return draft
        .about(writer)
        .partOfIncident(Incident.JOB_DEATH)
        .evidence("host", writer.getHost())
        .evidence("last_seen", node.lastSeen())
        .evidence("open_targets", open.size())
        .evidence("paths", open.stream().limit(MAX_NAMED).toList());
  }
}
