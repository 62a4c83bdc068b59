package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DeadlineNear;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.OpenCount;
import dev.chunkwatch.avro.Pace;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.ScriptedWorld.Actor;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Events that were recorded days before they reach the log, where they arrive at any speed. */
class RecordingsTest {
  private static final Instant THEN = Instant.parse("2025-12-20T00:00:00Z");

  private final ScriptedWorld world = new ScriptedWorld();
  private final Actor writer = world.process("mc", "node1");

  @Test
  void aHangOfAnHourIsSeenThoughItIsIngestedAtOnce() {
    Actor other = world.process("mc", "node2", rank -> rank.setRank(1));
    Open together = new Open(Family.HDF5, Access.CREATE, true, null);
    recorded(0, other, FILE, together);
    recorded(0, writer, FILE, together, new CallEnter("H5Fclose", true));

    recorded(3600, writer, FILE, killed(9));

    assertThat(world.states()).contains("close-hang critical firing");
  }

  @Test
  void noTimeOutComesWhileNobodyIngests() {
    world.append(FILE, new DeadlineNear("run-mc", 3_600_000L));
    recorded(0, writer, FILE, createFile(), new SwmrStart(), new DataWrite(100L));
    world.silence("node1");
    world.append(Key.node("node1"), new Heartbeat("node1", "user", true, 1, 0L));

    world.pass(4000);
    recorded(1, writer, FILE, new Flush(0L), new Close(true));
    world.append(FILE, new Pace(THEN.plusSeconds(2), true));

    assertThat(world.states()).isEmpty();
  }

  @Test
  void timeOutsFollowTheRecordsClock() {
    recorded(0, writer, FILE, createFile(), new SwmrStart(), new DataWrite(100L));
    world.append(FILE, new DeadlineNear("run-mc", 3_600_000L));

    world.append(FILE, new Pace(THEN.plusSeconds(299), false));
    assertThat(world.states()).isEmpty();
    world.append(FILE, new Pace(THEN.plusSeconds(301), false));
    assertThat(world.states()).containsExactly("unflushed-swmr warning firing");
    recorded(3600, writer, FILE, killed(15));

    assertThat(world.states())
        .containsExactlyInAnyOrder(
            "unflushed-swmr critical firing",
            "deadline-near warning resolved",
            "missing-close critical firing");
  }

  @Test
  void aTargetIsNotReadBeforeAllThatWasRecordedOfItIsIn() {
    recorded(0, writer, FILE, createFile(), bytes(0, 10), new Close(true));
    recorded(600, writer, FILE, update(Family.HDF5), bytes(0, 10), new Close(true));
    world.pass(60);
    assertThat(world.work(RevalidationRequest.class)).isEmpty();

    world.append(FILE, new Pace(THEN.plusSeconds(610), true));
    world.pass(19);
    assertThat(world.work(RevalidationRequest.class)).isEmpty();
    world.pass(2);

    assertThat(world.work(RevalidationRequest.class)).hasSize(1);
  }

  @Test
  void opensCountByWhenTheyWereRecorded() {
    for (int second = 0; second < 100; second++) {
      recorded(
          second,
          writer,
          Key.job("mc"),
          new OpenCount("/scratch", 500L, 1_000_000_000L, List.of()));
      world.pass(second % 25 == 0 ? 1 : 0);
    }
    assertThat(world.states()).isEmpty();

    for (int second = 100; second < 104; second++) {
      recorded(
          second,
          writer,
          Key.job("mc"),
          new OpenCount("/scratch", 5000L, 1_000_000_000L, List.of()));
    }

    assertThat(world.states()).containsExactly("open-storm warning firing");
  }

  @Test
  void aRecordThatHasLongStoppedIsALostNodeAtOnceAndOnlyOnce() {
    recorded(0, writer, FILE, createFile());
    world.silence("node1");

    world.append(Key.node("node1"), new Heartbeat("node1", "user", true, 1, 86_400_000L));
    int published = world.published.size();
    world.append(Key.node("node1"), new Heartbeat("node1", "user", true, 1, 86_500_000L));

    assertThat(world.states())
        .containsExactlyInAnyOrder("agent-lost critical firing", "missing-close critical firing");
    assertThat(world.published).hasSize(published);
  }

  @Test
  void whatALaterJobHasReplacedIsNoNews() {
    world.process("rerun", "node2").does(FILE, createFile(), bytes(0, 10), new Close(true));

    recorded(0, writer, FILE, createFile(), bytes(0, 99), killed(9));
    world.append(FILE, new Pace(THEN, true));
    world.pass(31);

    assertThat(world.states()).isEmpty();
    assertThat(world.work(DigestPage.class))
        .extracting(DigestPage::getJob)
        .containsExactly("rerun");
  }

  @Test
  void aFileThatALaterJobHasChangedIsNotHeldToOlderDigests() {
    world.process("later", "node2").does(FILE, update(Family.HDF5), bytes(0, 10), new Close(true));

    recorded(0, writer, FILE, createFile(), bytes(0, 99), new Close(true));
    world.append(FILE, new Pace(THEN, true));
    world.pass(31);

    assertThat(world.work(RevalidationRequest.class))
        .extracting(RevalidationRequest::getPages)
        .containsExactly(0L);
  }

  @Test
  void sendingARecordAgainKeepsItsDigests() {
    Batch first = recorded(0, writer, FILE, createFile(), bytes(0, 10), new Close(true));
    recorded(60, writer, FILE, update(Family.HDF5), bytes(10, 10), new Close(true));

    world.append(FILE, first);
    world.append(FILE, new Settle("asked", "mc", null, true, false));

    assertThat(world.work(DigestPage.class)).flatMap(DigestPage::getChanges).hasSize(2);
  }

  private Batch recorded(int second, Actor actor, Key key, Object... bodies) {
    Batch batch = actor.batch(key, bodies);
    batch.setRecordedAt(THEN.plusSeconds(second));
    world.append(key, batch);
    return batch;
  }
}
