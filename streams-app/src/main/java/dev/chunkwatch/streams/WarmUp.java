package dev.chunkwatch.streams;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.MemoryStore;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Runs made-up jobs through an engine in memory, and throws the results away. Otherwise the first
 * real death would wait while Java loads the rules' code, and compiles again what it has compiled
 * for a stream of plain writes. Nothing here reaches Kafka.
 */
public final class WarmUp {
  private static final List<Family> FAMILIES = List.of(Family.HDF5, Family.NETCDF3, Family.ZARR);
  private static final int JOBS_PER_RESTART = 4;
  private static final AtomicBoolean BEGUN = new AtomicBoolean();

  private final MemoryStore store = new MemoryStore();
  private final Consumer<EngineOutput> results;
  private final Map<Key, Long> previous = new HashMap<>();
  private Engine engine = new Engine(Rules.ALL, store);
  private Instant now = Instant.EPOCH;
  private long offset;
  private long position;

  WarmUp(Consumer<EngineOutput> results) {
    this.results = results;
  }

  /** Runs so many jobs: a healthy one, a killed one, and so on. Later calls do nothing. */
  public static void once(int jobs) {
    if (!BEGUN.getAndSet(true)) {
      new WarmUp(output -> {}).run(jobs);
    }
  }

  void run(int jobs) {
    for (int number = 0; number < jobs; number++) {
      runJob(writer("job-" + number), FAMILIES.get(number / 2 % FAMILIES.size()), number % 2 == 1);
      now = now.plus(Engine.TICK_INTERVAL);
      append(Key.clock(0), Tick.newBuilder().setTime(now).setSettings(Map.of()).build());
      engine.flush();
      if (number % JOBS_PER_RESTART == JOBS_PER_RESTART - 1) {
        engine = new Engine(Rules.ALL, store);
      }
    }
  }

  private void runJob(Writer writer, Family family, boolean killed) {
    Key job = JobId.of(writer).key();
    Key target = Key.target(null, "/made/up/" + writer.getJob());
    previous.clear();

    append(Key.node(writer.getNode()), new Heartbeat(writer.getHost(), "user", true, 1, null));
    send(writer, job, new RunStart(null, List.of(), null), new WriterStart());
    send(writer, job, new Touch(target.toString(), true));
    send(writer, target, new Open(family, Access.CREATE, false, "/made"));
    engine.flush();
    for (long i = 0; i < 3; i++) {
      if (family == Family.ZARR) {
        send(writer, target, new ChunkWrite("a/c/" + i, 512L, 7, false, 0L, 1L, 2 + i, null));
      } else {
        send(writer, target, new DataWrite(512L), new RangeWrite(512 * i, 512L, 7, true));
      }
    }
    engine.flush();
    if (!killed && family != Family.ZARR) {
      send(writer, target, new Close(true));
    }
    WriterEnd end = new WriterEnd(killed ? null : 0, killed ? 9 : null, 1L << 20, false);
    send(writer, target, end);
    send(writer, job, end, new RunEnd(killed ? 137 : 0));
    append(job, new Settle("settle", job.name(), writer.getRun(), true, false));
  }

  private static Writer writer(String job) {
    return Writer.newBuilder()
        .setId(job)
        .setNode("node")
        .setHost("host")
        .setBootId("boot")
        .setPid(2)
        .setUser("user")
        .setProgram("python")
        .setJob(job)
        .setRun(job)
        .setSubmission(job)
        .setCluster(JobId.NO_CLUSTER)
        .build();
  }

  private void send(Writer writer, Key key, Object... bodies) {
    long before = previous.getOrDefault(key, -1L);
    List<Event> events = new ArrayList<>();
    for (Object body : bodies) {
      position++;
      events.add(new Event(position, position, body));
    }
    previous.put(key, position);
    append(key, new Batch(writer, before, events, position, null));
  }

  /** Also appends all that follows from it: facts, and a revalidator's answers. */
  private void append(Key key, Object body) {
    Deque<EngineOutput.Fact> log = new ArrayDeque<>(List.of(new EngineOutput.Fact(key, body)));
    while (!log.isEmpty()) {
      EngineOutput.Fact next = log.remove();
      Envelope read = AvroCodec.EVENTS.decode(AvroCodec.EVENTS.encode(new Envelope(next.body())));
      for (EngineOutput output : engine.apply(next.key(), read.getBody(), now, offset++)) {
        results.accept(output);
        if (output instanceof EngineOutput.Fact fact) {
          log.add(fact);
        } else if (output instanceof EngineOutput.RevalidatorWork work) {
          answer(work, answer -> log.add(new EngineOutput.Fact(work.key(), answer)));
        }
      }
    }
  }

  private void answer(EngineOutput.RevalidatorWork work, Consumer<Object> log) {
    if (work.body() instanceof StampRequest request) {
      log.accept(new Stamp(request.getId(), 1L));
    } else if (work.body() instanceof RevalidationRequest request) {
      log.accept(
          Verdict.newBuilder()
              .setRequest(request.getId())
              .setPath(work.key().path())
              .setFormat("hdf5")
              .setOutcome(Outcome.INTACT)
              .setArrays(1)
              .setStamp(1L)
              .setCheckedAt(now)
              .build());
    }
  }
}
