package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.OpenCount;
import dev.chunkwatch.avro.PathCount;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Lays one scenario out in time, and keeps the alerts that it must lead to. */
final class Script {
  final Random random;

  /** That of its job and its user. Its further jobs add "/" and a word. */
  final String name;

  /** As {@link #describe} gives them. */
  final List<String> expected = new ArrayList<>();

  private final Simulation world;
  private long time;
  private int pids;

  Script(Simulation world, String name, long start) {
    this.world = world;
    this.name = name;
    random = world.random;
    time = start;
  }

  static String describe(String kind, String path, AlertState state) {
    return kind + " " + AlertJson.word(state) + (path == null ? "" : " " + path);
  }

  long time() {
    return time;
  }

  Key target(String file) {
    return Key.target(null, "/scratch/" + name + "/" + file);
  }

  /** One that other jobs use too, and that may be out of reach for some seconds. */
  SimulatedNode anyNode() {
    return world.nodes.get(random.nextInt(world.nodes.size()));
  }

  /** One that only this script cuts off. */
  SimulatedNode ownNode() {
    return new SimulatedNode(world, name + "-node" + ++pids);
  }

  Actor start(SimulatedNode node) {
    return start(node, UnaryOperator.identity());
  }

  Actor start(SimulatedNode node, UnaryOperator<Writer.Builder> details) {
    return start(node, details, new RunStart(86_400_000L, List.of(), null));
  }

  /** A run, and the one process that it starts. */
  Actor start(SimulatedNode node, UnaryOperator<Writer.Builder> details, RunStart start) {
    Writer.Builder writer =
        Writer.newBuilder()
            .setNode(node.host)
            .setHost(node.host)
            .setBootId("boot")
            .setUser(name)
            .setProgram("python")
            .setJob(name)
            .setRun(name + "-run" + pids)
            .setSubmission(name + "-run" + pids)
            .setClockOffset(node.clockOffset);
    writer = details.apply(writer);
    Actor run = new Actor(node, writer.setId(name + ++pids + "r").setPid(pids).build(), null);
    run.tellsJob(start);
    return new Actor(node, writer.setId(name + ++pids + "w").setPid(pids).build(), run);
  }

  void pause(long millis) {
    time += millis;
  }

  /** Lets so many seconds pass with the broker up. */
  void reachable(int seconds) {
    time = world.outages.after(time, seconds * 1000L, false);
  }

  /** Lets so many seconds pass that count towards time-outs. */
  void watched(int seconds) {
    time = world.outages.after(time, seconds * 1000L, true);
  }

  /** From now on, a revalidator finds this. */
  void disk(Key target, UnaryOperator<Verdict.Builder> finding) {
    world.timeline.at(time, () -> world.revalidator.disk.put(target, finding));
  }

  void matches(String glob, long count) {
    world.timeline.at(time, () -> world.revalidator.matches.put(glob, count));
  }

  /** One alert that ends up in this state; the target is null for a job's or a node's. */
  void expect(String kind, Key target, AlertState state) {
    expected.add(describe(kind, target == null ? null : target.path(), state));
  }

  /** A writer, whose events go to the keys that a real agent sends them to. */
  final class Actor {
    final SimulatedNode node;
    final Writer writer;
    private final Actor run;
    private final Map<Key, Long> previous = new HashMap<>();
    private final Set<Key> open = new LinkedHashSet<>();
    private long position;

    private Actor(SimulatedNode node, Writer writer, Actor run) {
      this.node = node;
      this.writer = writer;
      this.run = run;
      note(job(), ++position, new WriterStart(), 1);
    }

    void opens(Key target, Family family, Access access, boolean collective) {
      open.add(target);
      does(target, new Open(family, access, collective, null));
      touches(target, access != Access.READ);
    }

    void creates(Key file) {
      opens(file, Family.HDF5, Access.CREATE, false);
      writes(file);
    }

    void writes(Key file) {
      does(file, new DataWrite(1000L), new RangeWrite(position * 400, 400L, 7, false));
    }

    void closes(Key file) {
      open.remove(file);
      does(file, new Close(true));
    }

    void touches(Key target, boolean writing) {
      tellsJob(new Touch(target.toString(), writing));
    }

    void countsOpens(long perSecond) {
      List<PathCount> busiest =
          List.of(new PathCount("/scratch/" + writer.getJob(), perSecond / 2));
      OpenCount count = new OpenCount("/scratch", perSecond, 1_000_000_000L, busiest);
      does(Key.mount(writer.getUser(), "/scratch"), count);
      tellsJob(count);
    }

    void does(Key key, Object... bodies) {
      for (Object body : bodies) {
        note(key, ++position, body, 0);
      }
    }

    /** Both events of a rename come from one entry. */
    void renames(Key from, Key to) {
      note(from, ++position, new RenameTo(to.toString()), 0);
      note(to, position, new RenameFrom(from.toString(), Family.HDF5), 0);
    }

    void tellsJob(Object body) {
      does(job(), body);
    }

    /** Something that its agent sees for itself. */
    void isSeen(Key key, Object body) {
      note(key, -1, body, 0);
    }

    void exits(int status) {
      end(new WriterEnd(status, null, null, false), status);
    }

    void isKilled() {
      end(new WriterEnd(null, 9, 1L << 30, false), 137);
    }

    Key job() {
      return Key.job(writer.getJob());
    }

    private void end(WriterEnd end, int status) {
      open.forEach(target -> isSeen(target, end));
      note(job(), -1, end, -1);
      run.note(job(), -1, new RunEnd(status), -1);
    }

    private void note(Key key, long place, Object body, int writers) {
      long before = previous.getOrDefault(key, -1L);
      if (place >= 0) {
        previous.put(key, place);
      }
      Event event = new Event(place, node.nanos(++time), body);
      world.timeline.at(
          time, () -> node.journal(new SimulatedNode.Note(key, writer, before, event, writers)));
    }
  }
}
