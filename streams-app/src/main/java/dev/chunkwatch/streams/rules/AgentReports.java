package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Output;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.Signal;
import java.time.Duration;
import java.time.Instant;

/**
 * Publishes an agent's health: at once when it gets busy, idle or lost, within seconds when its
 * figures change, and otherwise once a minute for as long as it beats.
 */
public final class AgentReports implements Rule {
  private static final Duration BETWEEN_CHANGES = Duration.ofSeconds(5);
  private static final Duration BETWEEN_REPEATS = Duration.ofMinutes(1);
  private static final Table<Beat> BEAT = new Table<>("beat", Beat.class);
  private static final Table<Reported> REPORTED = new Table<>("reported", Reported.class);

  record Beat(String host, String user, int writers, boolean caughtUp) {}

  record Reported(Beat beat, boolean lost, long at) {}

  @Override
  public void register(Reactions reactions) {
    Reactions.Of node = reactions.of(Key.Kind.NODE);
    node.on(Heartbeat.class, AgentReports::note);
    node.on(Step.Last.class, (step, last) -> report(step));
    node.on(
        Signal.Expiring.class,
        (step, expiring) -> step.publish(new Output.HealthChange(step.key(), null)));
  }

  private static void note(Step step, Heartbeat heard) {
    Beat beat = new Beat(heard.getHost(), heard.getUser(), heard.getWriters(), heard.getCaughtUp());
    if (!beat.equals(step.rows().get(BEAT))) {
      step.rows().put(BEAT, beat);
    }
  }

  private static void report(Step step) {
    Beat beat = step.rows().get(BEAT);
    AgentLost.Node node = step.rows().get(AgentLost.NODE);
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
    step.publish(new Output.HealthChange(step.key(), health));
  }
}
