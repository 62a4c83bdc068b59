package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A node with open files has gone silent. Its targets and jobs are told, and again on its return.
 */
public final class AgentLost implements Rule {
  static final String KIND = "agent-lost";
  public static final Setting<Duration> AFTER = Setting.duration(KIND + ".after", "30s");

  private static final int MOST_NAMED = 20;
  static final Table<Node> NODE = new Table<>("node", Node.class);

  /** By the key of a target or job: one of its writers here. */
  private static final Table<Writer> WATCHERS = new Table<>("watcher", Writer.class);

  static final class Node {
    long seenAt;
    String lastSeen = "";

    /** An agent with no writers stops beating, and says so first. */
    boolean busy;

    /** From a silence until it has caught up. */
    boolean lost;

    /** From a silence until its next beat. A lost node can fall silent again, with new work. */
    boolean silent;

    /**
     * Whether its record was growing when last ingested. Whatever silence follows is not its own.
     */
    boolean unheeded;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(AFTER);
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.Of node = reactions.of(Key.Kind.NODE);
    node.on(Heartbeat.class, AgentLost::beat);
    node.on(Watch.class, AgentLost::watch);
    node.onTimer(KIND, AgentLost::check);
  }

  private static void beat(Step step, Heartbeat beat) {
    Node node = step.rows().edit(NODE, Node::new);
    long silence = Objects.requireNonNullElse(beat.getSilentMillis(), 0L);
    if (silence > 0 && node.silent) {
      return;
    }
    node.seenAt = step.clock() - silence;
    node.lastSeen = step.now().minusMillis(silence).toString();
    node.busy = beat.getWriters() > 0;
    node.unheeded = beat.getSilentMillis() != null && silence == 0;
    node.silent = false;
    // Until its backlog is in, a writer that seems alive may be long dead.
    if (node.lost && beat.getCaughtUp()) {
      node.lost = false;
      step.alerts().resolve(KIND);
      tellAll(step, false);
    }
    check(step);
  }

  private static void watch(Step step, Watch watch) {
    Key watcher = Key.parse(watch.getKey());
    if (!watch.getWatching()) {
      step.rows().remove(WATCHERS, watch.getKey());
      // A requeued job never returns to the node, but it mends the files that were open there.
      String job = JobId.text(watch.getWriter());
      if (step.alerts().isFiring(KIND, job)
          && step.rows().all(WATCHERS, "target:").values().stream()
              .noneMatch(writer -> JobId.text(writer).equals(job))) {
        step.alerts().resolve(KIND, job);
      }
      return;
    }
    step.rows().put(WATCHERS, watch.getKey(), watch.getWriter());
    Node node = step.rows().get(NODE);
    // This fact may have been on its way for longer than the node has been silent.
    if (node != null && node.silent) {
      step.tell(watcher, new NodeChange(step.key().name(), true));
      raise(step, node);
    }
  }

  private static void check(Step step) {
    Node node = step.rows().get(NODE);
    if (node != null
        && node.busy
        && !node.silent
        && !node.unheeded
        && step.hasPassed(step.setting(AFTER), node.seenAt, KIND)) {
      step.rows().edit(NODE, Node::new).lost = true;
      node.silent = true;
      tellAll(step, true);
      raise(step, node);
    }
  }

  private static void tellAll(Step step, boolean lost) {
    for (String watcher : step.rows().all(WATCHERS).keySet()) {
      step.tell(Key.parse(watcher), new NodeChange(step.key().name(), lost));
    }
  }

  /** One alert for each job with a target open, since that is how people look for theirs. */
  private static void raise(Step step, Node node) {
    Map<String, Writer> writers = new TreeMap<>();
    Map<String, List<String>> paths = new HashMap<>();
    step.rows()
        .all(WATCHERS, "target:")
        .forEach(
            (target, writer) -> {
              writers.putIfAbsent(JobId.text(writer), writer);
              paths
                  .computeIfAbsent(JobId.text(writer), job -> new ArrayList<>())
                  .add(Key.parse(target).path());
            });
    writers.forEach(
        (job, writer) -> {
          List<String> open = paths.getOrDefault(job, List.of());
          Notice notice =
              Notice.of(Severity.CRITICAL)
                  .about(writer)
                  .partOf(Words.DEATH)
                  .summary(
                      "Nothing has been heard from %s since %s, and the job had %s open there."
                          .formatted(
                              writer.getHost(), node.lastSeen, Units.count(open.size(), "target")))
                  .advice(
                      "Ask the scheduler whether the node and the job still run; if they do, see"
                          + " why the agent there cannot reach Kafka.")
                  .evidence("host", writer.getHost())
                  .evidence("last_seen", node.lastSeen)
                  .evidence("open_targets", open.size())
                  .evidence("paths", open.stream().limit(MOST_NAMED).toList());
          step.alerts().raise(KIND, job, Long.toString(step.offset()), notice);
        });
  }
}
