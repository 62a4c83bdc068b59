package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.CallLeave;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.SpaceSample;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.TaskRange;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.simulation.Script.Actor;
import java.util.List;
import java.util.stream.IntStream;

/** Jobs that must raise nothing, and the parts that faults are built from. */
final class HealthyJobs {
  static final long GIB = 1L << 30;

  private HealthyJobs() {}

  static void split(Script script) {
    split(script, 3, 3);
  }

  /** Writes some of the files that the run says it will. */
  static List<Key> split(Script script, int written, long promised) {
    String glob = script.target("*.h5").path();
    RunStart start = new RunStart(null, List.of(new Expectation(glob, promised)), null);
    Actor writer = script.start(script.anyNode(), w -> w, start);
    List<Key> files = IntStream.range(0, written).mapToObj(n -> script.target(n + ".h5")).toList();
    for (Key file : files) {
      writer.creates(file);
      script.pause(script.random.nextInt(2000));
      writer.closes(file);
    }
    script.matches(glob, written);
    writer.exits(0);
    return files;
  }

  static void swmr(Script script) {
    Key file = script.target("events.h5");
    Actor writer = startSwmr(script, file);
    for (int i = script.random.nextInt(12); i > 0; i--) {
      script.pause(script.random.nextInt(5000));
      writer.does(file, new Flush(0L));
      writer.writes(file);
    }
    writer.closes(file);
    writer.exits(0);
  }

  static Actor startSwmr(Script script, Key file) {
    Actor writer = script.start(script.anyNode());
    writer.creates(file);
    writer.does(file, new SwmrStart());
    writer.writes(file);
    return writer;
  }

  static void parallel(Script script) {
    Key file = script.target("field.h5");
    List<Actor> ranks = openTogether(script, file);
    for (Actor rank : ranks) {
      script.pause(script.random.nextInt(1000));
      rank.does(file, new CallEnter("H5Fclose", true));
    }
    leaveTogether(ranks, file);
  }

  static List<Actor> openTogether(Script script, Key file) {
    List<Actor> ranks =
        IntStream.range(0, script.random.nextInt(2, 5))
            .mapToObj(rank -> script.start(script.anyNode(), w -> w.setRank(rank)))
            .toList();
    ranks.forEach(rank -> rank.opens(file, Family.HDF5, Access.CREATE, true));
    ranks.forEach(rank -> rank.writes(file));
    return ranks;
  }

  static void leaveTogether(List<Actor> ranks, Key file) {
    for (Actor rank : ranks) {
      rank.does(file, new CallLeave());
      rank.closes(file);
      rank.exits(0);
    }
  }

  /** Each task writes a chunk of its own, and updates a shared one when the last is done. */
  static void tasksInTurn(Script script) {
    Key store = script.target("combined.zarr");
    for (int number = 1; number <= 3; number++) {
      Actor task = startTask(script, store, number);
      task.does(
          store, new ChunkWrite("x/" + number, 64L, number, false, 0L, 1L, 100L + number, null));
      task.does(store, update(number, number, number + 1));
      task.exits(0);
      script.pause(script.random.nextInt(300));
    }
  }

  /** Between two tasks it is quiet for longer than a job that has ended. */
  static void throttledArray(Script script) {
    String glob = script.target("*.h5").path();
    RunStart start =
        new RunStart(null, List.of(new Expectation(glob, 3L)), new TaskRange(3, 1, 3, 1));
    for (int number = 1; number <= 3; number++) {
      String index = Integer.toString(number);
      Actor task =
          script.start(script.anyNode(), w -> w.setTask(index).setSubmission("array"), start);
      task.creates(script.target(index + ".h5"));
      task.closes(script.target(index + ".h5"));
      script.matches(glob, number);
      task.exits(0);
      script.pause(script.random.nextInt(45_000));
    }
  }

  static Actor startTask(Script script, Key store, int number) {
    Actor task = script.start(script.anyNode(), w -> w.setTask(Integer.toString(number)));
    task.opens(store, Family.ZARR, Access.UPDATE, false);
    return task;
  }

  /** A read-modify-write of the shared chunk, by the versions that it saw. */
  static ChunkWrite update(long basedOn, long replaced, long produced) {
    return new ChunkWrite("time/0", 64L, (int) produced, false, basedOn, replaced, produced, null);
  }

  static void rename(Script script) {
    Key draft = script.target("out.tmp");
    Key file = script.target("out.h5");
    Actor writer = script.start(script.anyNode());
    for (int checkpoint = 0; checkpoint < 2; checkpoint++) {
      writer.creates(draft);
      writer.closes(draft);
      writer.renames(draft, file);
      writer.touches(file, true);
      script.pause(script.random.nextInt(8000));
    }
    writer.exits(0);
  }

  /** One host goes on with a file as soon as another has closed it. */
  static void handOver(Script script) {
    Key file = script.target("relay.h5");
    for (Access access : List.of(Access.CREATE, Access.UPDATE, Access.UPDATE)) {
      Actor writer = script.start(script.anyNode());
      writer.opens(file, Family.HDF5, access, false);
      writer.writes(file);
      script.pause(script.random.nextInt(4000));
      writer.writes(file);
      writer.closes(file);
      writer.exits(0);
    }
  }

  /** Opens files at more than half the limit, on a large disk that it fills fast. */
  static void busy(Script script) {
    Actor writer = script.start(script.anyNode());
    for (int second = 0; second < 20; second++) {
      script.pause(1000);
      writer.countsOpens(600);
      space(writer, (900 - 10 * second) * GIB);
    }
    writer.exits(0);
  }

  static void space(Actor writer, long free) {
    writer.isSeen(
        writer.job(),
        new SpaceSample("/scratch", "lustre", true, free, 1000 * GIB, null, null, null));
  }
}
