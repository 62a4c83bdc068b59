package dev.chunkwatch.streams.publish;

import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.node.TrackedNode;
import java.time.Duration;
import java.time.Instant;

/**
 * Publishes an agent's health: at once when it gets busy, idle or lost, within seconds when its
 * figures change, and otherwise once a minute for as long as it sends heartbeats.
 */
public final class AgentHealthPublisher implements Publisher {
  private static final Duration BETWEEN_CHANGES = Duration.ofSeconds(5);
  private static final Duration BETWEEN_REPEATS = Duration.ofMinutes(1);
  private static final PrivateTable<Beat> BEAT = new PrivateTable<>("beat", Beat.class);
  private static final PrivateTable<Reported> REPORTED =
      new PrivateTable<>("reported", Reported.class);

  record Beat(String host, String user, int writers, boolean caughtUp) {}

  record Reported(Beat beat, boolean lost, long at) {}

  @Override
  public void register(Reactions<PublisherContext> reactions) {
    var node = reactions.of(Key.Kind.NODE);
    node.on(Heartbeat.class, AgentHealthPublisher::note);
    node.on(EngineSignal.BeforeCommit.class, (context, end) -> report(context));
    node.on(
        Signal.Expiring.class,
        (context, expiring) -> context.publish(new EngineOutput.HealthChange(context.key(), null)));
  }

  private static void note(PublisherContext context, Heartbeat heard) {
    Beat beat = new Beat(heard.getHost(), heard.getUser(), heard.getWriters(), heard.getCaughtUp());
    if (!beat.equals(context.rows().get(BEAT))) {
      context.rows().put(BEAT, beat);
    }
  }

  private static void report(PublisherContext context) {
    Beat beat = context.rows().get(BEAT);
    TrackedNode node = TrackedNode.of(context);
    if (beat == null || node == null) {
      return;
    }
    Reported last = context.rows().get(REPORTED);
    if (last != null && last.lost() == node.lost() && (last.beat().writers() > 0) == node.busy()) {
      Duration pause = last.beat().equals(beat) ? BETWEEN_REPEATS : BETWEEN_CHANGES;
      if (node.seenAt() - last.at() < pause.toMillis()) {
        return;
      }
    }
    context.rows().put(REPORTED, new Reported(beat, node.lost(), node.seenAt()));
    AgentHealth health =
        new AgentHealth(
            beat.host(),
            beat.user(),
            beat.writers(),
            beat.caughtUp(),
            node.lost(),
            Instant.parse(node.lastSeen()));
    context.publish(new EngineOutput.HealthChange(context.key(), health));
  }
}
