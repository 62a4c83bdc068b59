package dev.chunkwatch.streams.projection.node;

import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.node.NodeSilence.Meaning;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Tracks whether a node's agent is heard from, and tells the targets and jobs that work there: of a
 * pause at once, of the node's loss when the {@link NodeSilence} means that, and of its return.
 */
public final class NodeLiveness implements Projection {
  public static final Setting<Duration> AFTER = Setting.duration("agent-lost.after", "30s");

  private static final String TIMER = "agent-lost";
  private static final int MAX_WRITERS_ASKED_ABOUT = 8;

  /** An agent sends a heartbeat every second, so a silence this long is a pause. */
  private static final Duration PAUSE = Duration.ofSeconds(3);

  /** Present from a pause until the node has caught up or is lost. */
  private static final Table<NodeSilence> SILENCE = new Table<>("silence", NodeSilence.class);

  /** By the key of a target or job: one of its writers here. */
  private static final Table<Writer> WATCHERS = new Table<>("watcher", Writer.class);

  @Override
  public List<Setting<?>> settings() {
    return List.of(AFTER);
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var node = reactions.of(Key.Kind.NODE);
    node.on(Heartbeat.class, NodeLiveness::beat);
    node.on(Watch.class, NodeLiveness::watch);
    node.on(SuspensionReport.class, NodeLiveness::takeReport);
    node.onTimer(TIMER, NodeLiveness::check);
  }

  /** By the key of each target and job that works on the node: one of its writers there. */
  public static Map<String, Writer> watchers(RuleContext context) {
    return context.rows().all(WATCHERS);
  }

  /** One writer on the node for each target that is open there. */
  public static Collection<Writer> targetWriters(RuleContext context) {
    return context.rows().all(WATCHERS, "target:").values();
  }

  private static void beat(ProjectionContext context, Heartbeat beat) {
    TrackedNode node = context.rows().edit(TrackedNode.TABLE, TrackedNode::new);
    long silence = Objects.requireNonNullElse(beat.getSilentMillis(), 0L);
    NodeSilence paused = context.rows().get(SILENCE);
    if (silence > 0 && (node.silent || paused != null)) {
      return;
    }
    node.seenAt = context.now() - silence;
    node.lastSeen = context.timestamp().minusMillis(silence).toString();
    node.busy = beat.getWriters() > 0;
    node.silenceMeansNothing = beat.getSilentMillis() != null && silence == 0;
    // The first heartbeat after a silence may have been made before it, and held up ever since.
    boolean mayBeOld = node.silent && node.busy && beat.getSilentMillis() == null;
    node.silent = false;
    // Until its backlog is in, a writer that seems alive may be long dead.
    if (beat.getCaughtUp() && !mayBeOld && (node.lost || paused != null)) {
      endPause(context, paused == null ? 0 : node.seenAt - paused.pausedAt);
      context.signal(new Signal.NodeCaughtUp());
      if (node.lost) {
        node.lost = false;
        tellAll(context, new NodeChange(context.key().name(), false));
      }
    }
    check(context);
  }

  private static void watch(ProjectionContext context, Watch watch) {
    Key watcher = Key.parse(watch.getKey());
    NodeSilence silence = context.rows().get(SILENCE);
    if (!watch.getWatching()) {
      context.rows().remove(WATCHERS, watch.getKey());
      if (silence != null) {
        context.tell(watcher, new NodePause(context.key().name(), false, false, 0L));
      }
      return;
    }
    context.rows().put(WATCHERS, watch.getKey(), watch.getWriter());
    TrackedNode node = context.rows().get(TrackedNode.TABLE);
    // This fact may have been on its way for longer than the node has been silent.
    if (node != null && node.silent) {
      context.tell(watcher, new NodeChange(context.key().name(), true));
      context.signal(new Signal.NodeSilent(Meaning.LOST));
    } else if (silence != null) {
      context.tell(watcher, pause(context, silence));
    } else if (NodeSilence.canExplain(watch.getWriter())) {
      check(context);
    }
  }

  private static void takeReport(ProjectionContext context, SuspensionReport report) {
    if (context.rows().get(SILENCE) != null) {
      context.rows().edit(SILENCE, NodeSilence::new).takeReport(context, report);
      check(context);
    }
  }

  private static void check(ProjectionContext context) {
    TrackedNode node = context.rows().get(TrackedNode.TABLE);
    if (node == null || !node.busy || node.silent || node.silenceMeansNothing) {
      return;
    }
    Duration limit = context.setting(AFTER);
    if (!context.hasPassed(
        Collections.min(List.of(PAUSE, limit.dividedBy(3))), node.seenAt, TIMER)) {
      return;
    }
    List<Writer> writers =
        context.rows().all(WATCHERS).values().stream()
            .filter(NodeSilence::canExplain)
            .distinct()
            .limit(MAX_WRITERS_ASKED_ABOUT)
            .toList();
    if (!writers.isEmpty()) {
      investigate(context, node, writers, limit);
    } else if (context.hasPassed(limit, node.seenAt, TIMER)) {
      lose(context);
    }
  }

  private static void investigate(
      ProjectionContext context, TrackedNode node, List<Writer> writers, Duration limit) {
    NodeSilence silence = context.rows().get(SILENCE);
    // A heartbeat from an agent with a backlog ends no pause, but a silence after it is a new one.
    if (silence == null || silence.began != node.seenAt) {
      silence = NodeSilence.since(node.seenAt, silence);
      tellAll(context, pause(context, silence));
    }
    context.rows().put(SILENCE, silence);
    Meaning meaning = silence.update(context, writers, limit, TIMER);
    if (meaning == Meaning.LOST) {
      lose(context);
    } else if (meaning != silence.told) {
      silence.told = meaning;
      tellAll(context, pause(context, silence));
      context.signal(new Signal.NodeSilent(meaning));
    }
  }

  private static void lose(ProjectionContext context) {
    endPause(context, 0);
    TrackedNode node = context.rows().edit(TrackedNode.TABLE, TrackedNode::new);
    node.lost = true;
    node.silent = true;
    tellAll(context, new NodeChange(context.key().name(), true));
    context.signal(new Signal.NodeSilent(Meaning.LOST));
  }

  private static NodePause pause(ProjectionContext context, NodeSilence silence) {
    return new NodePause(context.key().name(), true, silence.told == Meaning.DOUBTED, 0L);
  }

  private static void endPause(ProjectionContext context, long millis) {
    if (context.rows().get(SILENCE) != null) {
      context.rows().remove(SILENCE);
      tellAll(context, new NodePause(context.key().name(), false, false, millis));
    }
  }

  private static void tellAll(ProjectionContext context, Object fact) {
    for (String watcher : context.rows().all(WATCHERS).keySet()) {
      context.tell(Key.parse(watcher), fact);
    }
  }
}
