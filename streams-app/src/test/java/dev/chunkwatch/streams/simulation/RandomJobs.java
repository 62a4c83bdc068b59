package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.CallLeave;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.simulation.Script.Actor;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;

/** Jobs of one user that reuse a few names and paths, and do anything to them in any order. */
final class RandomJobs {
  private RandomJobs() {}

  static void goes(Script script) {
    Random random = script.random;
    SimulatedNode node = script.ownNode();
    for (int runs = 0; runs < 4; runs++) {
      String job = "anything/" + random.nextInt(4);
      RunStart start = new RunStart(random.nextLong(1, 400_000), List.of(), null);
      Actor process =
          script.start(
              random.nextBoolean() ? node : script.anyNode(),
              w -> w.setJob(job).setUser("anyone"),
              start);
      for (int steps = 0; steps < 12; steps++) {
        step(script, process, anyFile(random));
        script.pause(random.nextInt(random.nextInt(10) == 0 ? 30_000 : 1000));
      }
      switch (random.nextInt(4)) {
        case 0 -> process.isKilled();
        case 1 -> node.cutOff(script.time(), script.time() + random.nextInt(60_000));
        default -> process.exits(random.nextInt(2));
      }
    }
  }

  private static void step(Script script, Actor process, Key file) {
    Random random = script.random;
    switch (random.nextInt(14)) {
      case 0, 1 -> process.creates(file);
      case 2 -> process.opens(file, Family.HDF5, anyOf(Access.values(), random), true);
      case 3 -> process.writes(file);
      case 4 -> process.closes(file);
      case 5 -> process.does(file, new SwmrStart(), new DataWrite(5L));
      case 6 -> process.does(file, random.nextBoolean() ? new Flush(0L) : new CallLeave());
      case 7 -> process.does(file, new CallEnter("H5Fclose", true));
      case 8 -> process.does(file, random.nextBoolean() ? new Truncate() : new Remove());
      case 9 -> process.does(file, new DecodeFailure("x", "deflate", "-3", 0L, 0L, 0L));
      case 10 -> process.does(file, HealthyJobs.update(random.nextInt(4), 3, random.nextInt(2, 5)));
      case 11 -> script.disk(file, verdict(anyOf(Outcome.values(), random), random.nextInt(2)));
      case 12 -> {
        Key other = anyFile(random);
        if (!other.equals(file)) {
          process.renames(file, other);
        }
      }
      default -> {
        for (long rate = random.nextInt(1500), seconds = 4; seconds > 0; seconds--) {
          script.pause(1000);
          process.countsOpens(rate);
        }
      }
    }
  }

  private static UnaryOperator<Verdict.Builder> verdict(Outcome outcome, int arrays) {
    return verdict -> verdict.setOutcome(outcome).setArrays(arrays);
  }

  private static <T> T anyOf(T[] all, Random random) {
    return all[random.nextInt(all.length)];
  }

  private static Key anyFile(Random random) {
    return Key.target(null, "/scratch/anything/" + random.nextInt(3) + ".h5");
  }
}
