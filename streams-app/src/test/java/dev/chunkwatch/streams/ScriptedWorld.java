package dev.chunkwatch.streams;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.MemoryStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

/** The engine and all rules over one partition, with facts fed back and a scripted revalidator. */
final class ScriptedWorld {
  static final Key FILE = Key.target(null, "/scratch/events.h5");
  static final Key STORE = Key.target(null, "/scratch/combined.zarr");

  final MemoryStore store = new MemoryStore();
  final List<Alert> published = new ArrayList<>();
  final List<Alert> repeated = new ArrayList<>();
  final List<EngineOutput.RevalidatorWork> work = new ArrayList<>();
  final Map<Key, FileState> files = new HashMap<>();
  final List<EngineOutput.HealthChange> health = new ArrayList<>();
  final List<JobState> jobStates = new ArrayList<>();
  final Map<String, Object> jobRecords = new HashMap<>();

  /** What the revalidator finds; null has it stay silent. */
  UnaryOperator<Verdict.Builder> verdict = builder -> builder;

  /** The stamp of every target. */
  long stamp;

  Outcome chunkOutcome = Outcome.INTACT;
  Suspension suspension = Suspension.UNKNOWN;

  private Engine engine = new Engine(Rules.ALL, store);
  private final Deque<EngineOutput.Fact> log = new ArrayDeque<>();
  private final Map<String, String> settings = new HashMap<>();
  private final Set<String> silent = new HashSet<>();
  private final Set<String> hosts = new TreeSet<>();
  private Instant now = Instant.parse("2026-01-01T00:00:00Z");
  private long offset;
  private int pids = 100;
  private boolean behind;

  /** Goes on from stored state, where the log had come to this time and offset. */
  ScriptedWorld(Map<String, byte[]> state, Instant now, long offset, String... settings) {
    state.forEach(store::put);
    this.now = now;
    this.offset = offset;
    pids = 200;
    Arrays.stream(settings).map(a -> a.split("=", 2)).forEach(a -> this.settings.put(a[0], a[1]));
  }

  ScriptedWorld(String... settings) {
    set(settings);
  }

  void set(String... assignments) {
    Arrays.stream(assignments).map(a -> a.split("=", 2)).forEach(a -> settings.put(a[0], a[1]));
    pass(1);
  }

  Actor process(String job, String host) {
    return process(job, host, writer -> writer);
  }

  Actor process(String job, String host, UnaryOperator<Writer.Builder> details) {
    int pid = ++pids;
    Writer.Builder writer =
        Writer.newBuilder()
            .setId("w" + pid)
            .setNode(host)
            .setHost(host)
            .setBootId("boot-" + host)
            .setPid(pid)
            .setUser("user")
            .setProgram("python")
            .setJob(job)
            .setRun("run-" + job);
    hosts.add(host);
    beat(host, true);
    return new Actor(details.apply(writer).build());
  }

  /** Lets seconds go by, with ticks, and with heartbeats from the hosts that are not silent. */
  void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      now = now.plusSeconds(1);
      hosts.stream().filter(host -> !silent.contains(host)).forEach(host -> beat(host, true));
      append(Key.clock(0), new Tick(now, Map.copyOf(settings), 0L));
    }
  }

  /** Lets time go by with nothing in the log. */
  void outage(Duration length) {
    now = now.plus(length);
  }

  void silence(String host) {
    silent.add(host);
  }

  void resume(String host) {
    silent.remove(host);
  }

  void beat(String host, boolean caughtUp) {
    append(Key.node(host), new Heartbeat(host, "user", caughtUp, 1, null));
  }

  /**
   * Has the monitor fall behind: all these records are in the log before any fact that they cause.
   */
  void inBacklog(Runnable records) {
    behind = true;
    records.run();
    behind = false;
    catchUp();
  }

  void append(Key key, Object body) {
    log.add(new EngineOutput.Fact(key, body));
    if (!behind) {
      catchUp();
    }
  }

  private void catchUp() {
    while (!log.isEmpty()) {
      EngineOutput.Fact next = log.remove();
      Object copy =
          AvroCodec.EVENTS.decode(AvroCodec.EVENTS.encode(new Envelope(next.body()))).getBody();
      engine.apply(next.key(), copy, now, offset++).forEach(this::take);
    }
    engine.flush();
    if (offset % 16 == 0) {
      engine = new Engine(Rules.ALL, store);
    }
  }

  long nextOffset() {
    return offset;
  }

  /** Each alert's latest state. */
  List<Alert> alerts() {
    Map<String, Alert> latest = new LinkedHashMap<>();
    published.forEach(alert -> latest.put(alert.getId(), alert));
    return List.copyOf(latest.values());
  }

  /** Such as "missing-close critical firing". */
  List<String> states() {
    return alerts().stream()
        .map(
            a ->
                a.getKind()
                    + " "
                    + AlertJson.word(a.getSeverity())
                    + " "
                    + AlertJson.word(a.getState()))
        .toList();
  }

  Alert alert(String kind) {
    List<Alert> found = alerts().stream().filter(alert -> alert.getKind().equals(kind)).toList();
    assertThat(found).hasSize(1);
    return found.get(0);
  }

  JsonNode evidence(String kind) {
    return AlertJson.evidence(alert(kind));
  }

  <T> List<T> work(Class<T> type) {
    return work.stream()
        .map(EngineOutput.RevalidatorWork::body)
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  Verdict.Builder intact(Key key, RevalidationRequest request) {
    return Verdict.newBuilder()
        .setRequest(request.getId())
        .setPath(key.path())
        .setFormat("hdf5")
        .setOutcome(Outcome.INTACT)
        .setArrays(1)
        .setStamp(stamp)
        .setCheckedAt(now);
  }

  static WriterEnd killed(int signal) {
    return new WriterEnd(null, signal, 1L << 30, false);
  }

  static WriterEnd exited(int status) {
    return new WriterEnd(status, null, null, false);
  }

  static Open createFile() {
    return new Open(Family.HDF5, Access.CREATE, false, null);
  }

  static Open update(Family family) {
    return new Open(family, Access.UPDATE, false, null);
  }

  static RangeWrite bytes(long offset, long length) {
    return new RangeWrite(offset, length, 7, false);
  }

  static ChunkList chunks(String... names) {
    return new ChunkList((long) names.length, List.of(names));
  }

  private void take(EngineOutput output) {
    if (output instanceof EngineOutput.Fact fact) {
      log.add(fact);
    } else if (output instanceof EngineOutput.AlertChange change) {
      published.add(change.alert());
    } else if (output instanceof EngineOutput.AlertRepeat repeat) {
      repeated.add(repeat.alert());
    } else if (output instanceof EngineOutput.HealthChange change) {
      health.add(change);
    } else if (output instanceof EngineOutput.FileChange change) {
      files.put(change.key(), change.state());
    } else if (output instanceof EngineOutput.JobChange change) {
      jobRecords.compute(change.key(), (key, old) -> change.body());
      if (change.body() instanceof JobState state) {
        jobStates.add(state);
      }
    } else if (output instanceof EngineOutput.RevalidatorWork asked) {
      work.add(asked);
      if (asked.body() instanceof SuspensionRequest request) {
        log.add(
            new EngineOutput.Fact(asked.key(), new SuspensionReport(request.getId(), suspension)));
      }
      if (verdict != null && asked.body() instanceof RevalidationRequest request) {
        log.add(
            new EngineOutput.Fact(
                asked.key(), verdict.apply(intact(asked.key(), request)).build()));
      } else if (verdict != null && asked.body() instanceof StampRequest request) {
        log.add(new EngineOutput.Fact(asked.key(), new Stamp(request.getId(), stamp)));
      } else if (verdict != null && asked.body() instanceof ChunkRequest request) {
        log.add(
            new EngineOutput.Fact(
                asked.key(), new ChunkVerdict(request.getKey(), chunkOutcome, List.of(12L, 64L))));
      }
    }
  }

  /** A writer and its agent. Each host's monotonic clock is minutes away from any other's. */
  final class Actor {
    final Writer writer;
    private final Map<Key, Long> previous = new HashMap<>();
    private long position;

    private Actor(Writer writer) {
      this.writer = writer;
    }

    long nanos() {
      return (now.toEpochMilli() + Math.floorMod(writer.getHost().hashCode(), 97) * 60_000L)
              * 1_000_000
          + offset * 1000;
    }

    /** Makes a batch without sending it. */
    Batch batch(Key key, Object... bodies) {
      long before = previous.getOrDefault(key, -1L);
      List<Event> events = new ArrayList<>();
      for (Object body : bodies) {
        boolean observed =
            body instanceof WriterEnd || body instanceof Drop || body instanceof RunEnd;
        events.add(new Event(observed ? -1 : ++position, nanos() + events.size(), body));
        if (!observed) {
          previous.put(key, position);
        }
      }
      return new Batch(writer, before, events, nanos() + events.size(), null);
    }

    void does(Key key, Object... bodies) {
      append(key, batch(key, bodies));
    }

    void tellsJob(Object... bodies) {
      does(JobId.of(writer).key(), bodies);
    }

    /** The batches of a rename, for the old key and the new. Both come from one entry. */
    List<Batch> renaming(Key from, Key to) {
      Batch leaving = batch(from, new RenameTo(to.toString()));
      position--;
      Batch arriving = batch(to, new RenameFrom(from.toString(), Family.HDF5));
      return List.of(leaving, arriving);
    }

    void renames(Key from, Key to) {
      List<Batch> batches = renaming(from, to);
      append(to, batches.get(1));
      append(from, batches.get(0));
    }
  }
}
