package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Answers requests, late and sometimes twice, from what scripts say the file system holds. */
final class SimulatedRevalidator {
  private static final int LONGEST_CHECK = 1500;

  /** How a target differs from an intact one. */
  final Map<Key, UnaryOperator<Verdict.Builder>> disk = new HashMap<>();

  /** By glob. */
  final Map<String, Long> matches = new HashMap<>();

  private final Simulation world;

  SimulatedRevalidator(Simulation world) {
    this.world = world;
  }

  void take(EngineOutput.RevalidatorWork work) {
    if (!(work.body() instanceof DigestPage)) {
      for (int times = world.random.nextInt(10) == 0 ? 2 : 1; times > 0; times--) {
        long due = world.timeline.now() + world.random.nextInt(LONGEST_CHECK);
        world.timeline.at(
            world.outages.brokerBack(due), () -> world.monitors.append(work.key(), answer(work)));
      }
    }
  }

  private Object answer(EngineOutput.RevalidatorWork work) {
    if (work.body() instanceof ChunkRequest chunk) {
      return new ChunkVerdict(chunk.getKey(), Outcome.INTACT, List.of(12L, 64L));
    } else if (work.body() instanceof StampRequest stamp) {
      return new Stamp(stamp.getId(), null);
    } else if (work.body() instanceof CensusRequest census) {
      return new Census(census.getGlob(), matches.get(census.getGlob()), List.of());
    }
    Verdict.Builder intact =
        Verdict.newBuilder()
            .setRequest(((RevalidationRequest) work.body()).getId())
            .setPath(work.key().path())
            .setFormat("hdf5")
            .setOutcome(Outcome.INTACT)
            .setArrays(1)
            .setCheckedAt(world.timeline.instant());
    return disk.getOrDefault(work.key(), UnaryOperator.identity()).apply(intact).build();
  }
}
