package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.chunks;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DeadlineNear;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.GuardProtection;
import dev.chunkwatch.avro.GuardSkip;
import dev.chunkwatch.avro.NetcdfOpen;
import dev.chunkwatch.avro.Obstacle;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.RevalidationRequest;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the monitor makes of a guarded writer's death, and when it advises the guard. */
class RestoresTest {
  private static final GuardProtection LOGGED = new GuardProtection(Protection.ROLLBACK);
  private static final Restore RESTORE = new Restore(Instant.parse("2026-01-01T00:00:00Z"), 5000L);
  private static final String SALVAGE =
      "chunkwatch salvage /scratch/events.h5 -o /scratch/events.salvaged.h5";

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");
  private final ScriptedWorld.Actor run = world.process("mc", "node1");
  private final ScriptedWorld.Actor later = world.process("next", "node1");

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theAlertTellsOfTheRestoreAndFiresUntilALaterWriterCloses(boolean deathIsHeardFirst) {
    world.verdict = verdict -> verdict.setOutcome(Outcome.INCOMPLETE);
    writer.does(FILE, createFile(), LOGGED, bytes(0, 1 << 20), new DataWrite(900L));
    if (deathIsHeardFirst) {
      writer.does(FILE, killed(9));
      world.work.clear();
      run.does(FILE, RESTORE);
    } else {
      run.does(FILE, RESTORE);
      writer.does(FILE, killed(9));
    }

    assertThat(world.work(RevalidationRequest.class)).hasSize(1);
    assertThat(world.states()).containsExactly("missing-close critical firing");
    assertThat(world.alert("missing-close").getSummary()).contains("SIGKILL", "was restored");
    assertThat(advice()).contains("opens as it is", SALVAGE).doesNotContain("--guard");
    assertThat(world.evidence("missing-close").get("displaced_bytes").asLong()).isEqualTo(5000);
    assertThat(world.files.get(FILE).getUnflushedBytes()).isZero();

    world.verdict = verdict -> verdict;
    later.does(FILE, update(Family.HDF5), bytes(0, 96), new Resize(8000L), new Close(true));
    world.pass(40);

    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @Test
  void aWriterThatRestoresTheFileBeforeTheDeathIsHeardRepairsIt() {
    writer.does(FILE, createFile(), LOGGED, bytes(0, 1 << 20));
    world.pass(1);
    later.does(FILE, RESTORE, update(Family.HDF5), LOGGED, bytes(0, 96));
    writer.does(FILE, killed(9));
    later.does(FILE, new Resize(8000L), new Close(true));
    world.pass(40);

    assertThat(world.states()).containsExactly("missing-close critical resolved");
  }

  @Test
  void anEarlierRestoreDoesNotCountForTheNextDeath() {
    writer.does(FILE, RESTORE, update(Family.HDF5), LOGGED, bytes(0, 96), killed(9));

    assertThat(advice())
        .contains("wrong values without an error", SALVAGE + "`", "next guarded open on node1");
  }

  @Test
  void aLogThatIsOnlyOnRequestNeedsTheFlag() {
    GuardProtection onRequest = new GuardProtection(Protection.ROLLBACK_ON_REQUEST);
    writer.does(FILE, update(Family.HDF5), onRequest, bytes(0, 96), killed(9));

    assertThat(advice()).contains(SALVAGE + " --rollback`").doesNotContain("guarded open");
  }

  @Test
  void onlyTheDeadWritersDigestsAreWithheldEvenBeforeTheRestoreIsHeard() {
    later.does(FILE, createFile(), bytes(0, 5000), new Close(true));
    writer.does(FILE, update(Family.HDF5), LOGGED, bytes(0, 96), killed(9));

    assertThat(world.work(DigestPage.class))
        .flatExtracting(DigestPage::getChanges)
        .containsExactlyInAnyOrder(bytes(0, 5000), new RangeWrite(0L, 96L, null, false));
  }

  @Test
  void chunksThatDoNotDecodeCountOnlyOnceTheFileIsRestored() {
    world.verdict = verdict -> verdict.setOutcome(Outcome.DAMAGED).setUndecodable(chunks("d"));
    writer.does(FILE, createFile(), LOGGED, bytes(0, 96), killed(9));

    assertThat(world.states()).containsExactly("missing-close critical firing");

    run.does(FILE, RESTORE);

    assertThat(world.states()).contains("decode-failed critical firing");
  }

  @ParameterizedTest
  @CsvSource({
    "HDF5, false, false, H5Fflush",
    "HDF5, true, false, nc_sync",
    "NETCDF3, false, false, nc_sync",
    "HDF5, false, true, H5Fflush"
  })
  void theAdviceIsInTheWritersTermsAndOffersTheGuardOnlyToAJobWithoutIt(
      Family family, boolean netcdf, boolean guarded, String call) {
    writer.does(FILE, new Open(family, Access.CREATE, false, null), new DataWrite(900L));
    if (netcdf) {
      writer.does(FILE, new NetcdfOpen());
    }
    if (guarded) {
      writer.does(FILE, new GuardSkip(Obstacle.DRIVER, ""));
    }
    world.append(FILE, new DeadlineNear("run-mc", 60_000L));
    world.pass(10);
    writer.does(FILE, killed(15));

    for (String kind : new String[] {"deadline-near", "missing-close"}) {
      String advice = world.alert(kind).getAdvice();
      assertThat(advice).contains(call);
      assertThat(advice.contains("--guard")).as(advice).isEqualTo(!guarded);
    }
  }

  private String advice() {
    return world.alert("missing-close").getAdvice();
  }
}
