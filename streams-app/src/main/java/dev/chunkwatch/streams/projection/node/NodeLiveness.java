package dev.chunkwatch.streams.projection.node;

import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.node.NodeSilence.Meaning;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A node with open files has gone silent. Its targets and jobs are told of a pause at once, of its
 * loss when the {@link NodeSilence} means that, and again on its return.
 */
public final class NodeLiveness implements Rule {
  public static final String KIND = "agent-lost";
  public static final Setting<Duration> AFTER = Setting.duration(KIND + ".after", "30s");

  private static final int MAX_NAMED = 20;
  private static final int MAX_WRITERS_ASKED_ABOUT = 8;

  /** An agent beats every second, so this long a silence is a pause. */
  private static final Duration PAUSE = Duration.ofSeconds(3);

  /** Present from a pause until the node has caught up or is lost. */
  private static final Table<NodeSilence> SILENCE = new Table<>("silence", NodeSilence.class);

  public static final Table<Node> NODE = new Table<>("node", Node.class);

  /** By the key of a target or job: one of its writers here. */
  private static final Table<Writer> WATCHERS = new Table<>("watcher", Writer.class);

  public static final class Node {
    public long seenAt;
    public String lastSeen = "";

    /** An agent with no writers stops beating, and says so first. */
    public boolean busy;

    /** From a silence until it has caught up. */
    public boolean lost;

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
    Reactions.ForKind node = reactions.of(Key.Kind.NODE);
    node.on(Heartbeat.class, NodeLiveness::beat);
    node.on(Watch.class, NodeLiveness::watch);
    node.on(SuspensionReport.class, NodeLiveness::takeReport);
    node.onTimer(KIND, NodeLiveness::check);
  }

  private static void beat(RuleContext step, Heartbeat beat) {
    Node node = step.rows().edit(NODE, Node::new);
    long silence = Objects.requireNonNullElse(beat.getSilentMillis(), 0L);
    NodeSilence paused = step.rows().get(SILENCE);
    if (silence > 0 && (node.silent || paused != null)) {
      return;
    }
    node.seenAt = step.now() - silence;
    node.lastSeen = step.timestamp().minusMillis(silence).toString();
    node.busy = beat.getWriters() > 0;
    node.unheeded = beat.getSilentMillis() != null && silence == 0;
    node.silent = false;
    // Until its backlog is in, a writer that seems alive may be long dead.
    if (beat.getCaughtUp() && (node.lost || paused != null)) {
      endPause(step, paused == null ? 0 : node.seenAt - paused.pausedAt);
      step.alerts().resolve(KIND);
      if (node.lost) {
        node.lost = false;
        tellAll(step, new NodeChange(step.key().name(), false));
      }
    }
    check(step);
  }

  private static void watch(RuleContext step, Watch watch) {
    Key watcher = Key.parse(watch.getKey());
    NodeSilence silence = step.rows().get(SILENCE);
    if (!watch.getWatching()) {
      step.rows().remove(WATCHERS, watch.getKey());
      if (silence != null) {
        step.tell(watcher, new NodePause(step.key().name(), false, false, 0L));
      }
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
      raise(step, node, Meaning.LOST);
    } else if (silence != null) {
      step.tell(watcher, pause(step, silence));
    } else if (NodeSilence.canExplain(watch.getWriter())) {
      check(step);
    }
  }

  private static void takeReport(RuleContext step, SuspensionReport report) {
    if (step.rows().get(SILENCE) != null) {
      step.rows().edit(SILENCE, NodeSilence::new).takeReport(step, report);
      check(step);
    }
  }

  private static void check(RuleContext step) {
    Node node = step.rows().get(NODE);
    if (node == null || !node.busy || node.silent || node.unheeded) {
      return;
    }
    Duration limit = step.setting(AFTER);
    if (!step.hasPassed(Collections.min(List.of(PAUSE, limit.dividedBy(3))), node.seenAt, KIND)) {
      return;
    }
    List<Writer> witnesses =
        step.rows().all(WATCHERS).values().stream()
            .filter(NodeSilence::canExplain)
            .distinct()
            .limit(MAX_WRITERS_ASKED_ABOUT)
            .toList();
    if (!witnesses.isEmpty()) {
      investigate(step, node, witnesses, limit);
    } else if (step.hasPassed(limit, node.seenAt, KIND)) {
      lose(step);
    }
  }

  private static void investigate(
      RuleContext step, Node node, List<Writer> witnesses, Duration limit) {
    NodeSilence silence = step.rows().get(SILENCE);
    // A beat with a backlog behind it ends no pause, but a silence after it is a new one.
    if (silence == null || silence.began != node.seenAt) {
      silence = NodeSilence.since(node.seenAt, silence);
      tellAll(step, pause(step, silence));
    }
    step.rows().put(SILENCE, silence);
    Meaning meaning = silence.update(step, witnesses, limit, KIND);
    if (meaning == Meaning.LOST) {
      lose(step);
    } else if (meaning != silence.told) {
      silence.told = meaning;
      tellAll(step, pause(step, silence));
      raise(step, node, meaning);
    }
  }

  private static void lose(RuleContext step) {
    endPause(step, 0);
    Node node = step.rows().edit(NODE, Node::new);
    node.lost = true;
    node.silent = true;
    tellAll(step, new NodeChange(step.key().name(), true));
    raise(step, node, Meaning.LOST);
  }

  private static NodePause pause(RuleContext step, NodeSilence silence) {
    return new NodePause(step.key().name(), true, silence.told == Meaning.DOUBTED, 0L);
  }

  private static void endPause(RuleContext step, long millis) {
    if (step.rows().get(SILENCE) != null) {
      step.rows().remove(SILENCE);
      tellAll(step, new NodePause(step.key().name(), false, false, millis));
    }
  }

  private static void tellAll(RuleContext step, Object fact) {
    for (String watcher : step.rows().all(WATCHERS).keySet()) {
      step.tell(Key.parse(watcher), fact);
    }
  }

  /**
   * One alert for each job, since that is how people look for theirs. The loss of a node where a
   * job had no target open harms no data, and raises none.
   */
  private static void raise(RuleContext step, Node node, Meaning meaning) {
    Map<String, Writer> writers = new TreeMap<>();
    Map<String, List<String>> paths = new HashMap<>();
    step.rows()
        .all(WATCHERS)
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
            step.alerts().resolve(KIND, job);
          } else {
            AlertDraft notice = notice(node, meaning, writer, open);
            step.alerts().raise(KIND, job, Long.toString(step.offset()), notice);
          }
        });
  }

  private static AlertDraft notice(Node node, Meaning meaning, Writer writer, List<String> open) {
    String silent =
        "Nothing has been heard from %s since %s, and the job had %s open there"
            .formatted(writer.getHost(), node.lastSeen, Units.count(open.size(), "target"));
    AlertDraft notice =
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
    return notice
        .about(writer)
        .partOfIncident(AlertPhrases.JOB_DEATH)
        .evidence("host", writer.getHost())
        .evidence("last_seen", node.lastSeen)
        .evidence("open_targets", open.size())
        .evidence("paths", open.stream().limit(MAX_NAMED).toList());
  }
}
