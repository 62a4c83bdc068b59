package dev.chunkwatch.streams.publish;

import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.node.NodeLiveness;
import java.time.Duration;
import java.time.Instant;

/**
 * Publishes an agent's health: at once when it gets busy, idle or lost, within seconds when its
 * figures change, and otherwise once a minute for as long as it beats.
 */
public final class AgentHealthPublisher implements Rule {
  private static final Duration BETWEEN_CHANGES = Duration.ofSeconds(5);
  private static final Duration BETWEEN_REPEATS = Duration.ofMinutes(1);
  private static final Table<Beat> BEAT = new Table<>("beat", Beat.class);
  private static final Table<Reported> REPORTED = new Table<>("reported", Reported.class);

  record Beat(String host, String user, int writers, boolean caughtUp) {}

  record Reported(Beat beat, boolean lost, long at) {}

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind node = reactions.of(Key.Kind.NODE);
    node.on(Heartbeat.class, AgentHealthPublisher::note);
    node.on(RuleContext.Last.class, (step, last) -> report(step));
    node.on(
        Signal.Expiring.class,
        (step, expiring) -> step.publish(new EngineOutput.HealthChange(step.key(), null)));
  }

  private static void note(RuleContext step, Heartbeat heard) {
    Beat beat = new Beat(heard.getHost(), heard.getUser(), heard.getWriters(), heard.getCaughtUp());
    if (!beat.equals(step.rows().get(BEAT))) {
      step.rows().put(BEAT, beat);
    }
  }

  private static void report(RuleContext step) {
    Beat beat = step.rows().get(BEAT);
    NodeLiveness.Node node = step.rows().get(NodeLiveness.NODE);
    if (beat == null || node == null) {
      return;
    }
    Reported last = step.rows().get(REPORTED);
    if (last != null && last.lost() == node.lost && (last.beat().writers() > 0) == node.busy) {
      Duration pause = last.beat().equals(beat) ? BETWEEN_REPEATS : BETWEEN_CHANGES;
      if (node.seenAt - last.at() < pause.toMillis()) {
        return;
      }
    }
    step.rows().put(REPORTED, new Reported(beat, node.lost, node.seenAt));
    AgentHealth health =
        new AgentHealth(
            beat.host(),
            beat.user(),
            beat.writers(),
            beat.caughtUp(),
            node.lost,
            Instant.parse(node.lastSeen));
    step.publish(new EngineOutput.HealthChange(step.key(), health));
  }
}
