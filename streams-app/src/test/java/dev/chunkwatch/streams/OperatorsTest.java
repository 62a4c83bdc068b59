package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import org.junit.jupiter.api.Test;

/** Acknowledging alerts, and the reports on agents' health. */
class OperatorsTest {
  private final ScriptedWorld world =
      new ScriptedWorld("unflushed-swmr.after=3s", "digests.retention=5m");
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");

  @Test
  void anAcknowledgementLastsUntilTheAlertGetsWorse() {
    Alert warning = warn();

    world.append(Key.parse(warning.getKey()), new Acknowledge(warning.getId(), "oncall", "known"));
    writer.does(FILE, new DataWrite(10L));
    world.pass(10);

    assertThat(world.states()).containsExactly("unflushed-swmr warning firing");
    var taken = AlertJson.tree(world.alert("unflushed-swmr")).get("acknowledged");
    assertThat(taken.get("by").asText()).isEqualTo("oncall");
    assertThat(taken.get("note").asText()).isEqualTo("known");

    writer.does(FILE, ScriptedWorld.killed(9));
    assertThat(world.states()).contains("unflushed-swmr critical firing");
    assertThat(world.alerts()).allMatch(alert -> alert.getAcknowledgement() == null);
  }

  @Test
  void anAcknowledgementOfAnotherAlertOrOfAbsurdLengthChangesNothing() {
    Alert warning = warn();

    world.append(FILE, new Acknowledge("another", "oncall", ""));
    assertThatThrownBy(
            () -> world.append(FILE, new Acknowledge(warning.getId(), "x", "y".repeat(1001))))
        .isInstanceOf(IllegalArgumentException.class);

    assertThat(world.alerts()).containsExactly(warning);
  }

  @Test
  void anAgentIsReportedSeldomUntilItIsLostAndIsWithdrawnInTheEnd() {
    world.pass(130);
    assertThat(world.health).hasSize(3);
    assertThat(lastReport().getLost()).isFalse();

    world.silence("node1");
    world.pass(31);
    assertThat(world.health).hasSize(4);
    assertThat(lastReport().getLost()).isTrue();

    world.append(Key.node("node1"), new Heartbeat("node1", "user", true, 0, null));
    assertThat(lastReport().getLost()).isFalse();
    assertThat(lastReport().getWriters()).isZero();

    world.pass(500);
    assertThat(world.health).hasSize(6);
    assertThat(lastReport()).isNull();
  }

  private Alert warn() {
    writer.does(FILE, ScriptedWorld.createFile(), new SwmrStart(), new DataWrite(1000L));
    world.pass(5);
    return world.alert("unflushed-swmr");
  }

  private AgentHealth lastReport() {
    return (AgentHealth) world.health.get(world.health.size() - 1).body();
  }
}
