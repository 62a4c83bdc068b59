package dev.chunkwatch.benchmarks;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Appends the records that the agents of simulated nodes would send. */
final class LoadGenerator implements AutoCloseable {
  /** A chunk's version when it has no file. */
  private static final long ABSENT = 1;

  private final SplittableRandom random = new SplittableRandom(1);
  private final TopicAppender<Envelope> appender;
  private final Semaphore answers = new Semaphore(0);
  private int unflushed;
  private long events;
  private volatile @Nullable Throwable failure;

  LoadGenerator(KafkaCluster kafka) {
    // With more in flight, a new partition may take a later batch and refuse the first for good.
    appender =
        new TopicAppender<>(
            kafka,
            kafka.events(),
            Map.of(
                "compression.type",
                "lz4",
                "batch.size",
                65536,
                "max.in.flight.requests.per.connection",
                1));
  }

  /** Waits until Kafka has every record, and returns how many events have been sent. */
  long flush() {
    answers.acquireUninterruptibly(unflushed);
    unflushed = 0;
    Measurements.require(failure == null, "Kafka refused a record: " + failure);
    return events;
  }

  void requireTakenBy(ServerProcess monitor) throws IOException {
    Measurements.require(
        monitor.metric("events_total") == events && monitor.metric("dead_letters_total") == 0,
        "the monitor did not take each event once");
  }

  @Override
  public void close() {
    appender.close();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback has the failure.
  private void send(Key key, Object body) {
    Envelope value = new Envelope(body);
    try {
      appender
          .send(key, value)
          .whenComplete(
              (place, error) -> {
                failure = error == null ? failure : error;
                answers.release();
              });
      unflushed++;
    } catch (ExecutionException | InterruptedException e) {
      throw new IllegalStateException("Kafka refused a record", e);
    }
  }

  /** A job of one writer, on a node of its own. */
  final class Job {
    final String name;
    final List<Key> targets = new ArrayList<>();
    private final Writer writer;
    private final Map<Key, Long> previous = new HashMap<>();
    private long position;
    private long chunks;

    Job(String name) {
      this.name = name;
      String run = "%016x".formatted(random.nextLong());
      writer =
          Writer.newBuilder()
              .setId(run + "-4711-%016x".formatted(random.nextLong()))
              .setNode("node-" + name + "/tmp/chunkwatch-1000")
              .setHost("node-" + name)
              .setBootId(new UUID(random.nextLong(), random.nextLong()).toString())
              .setPid(4711)
              .setUser("user")
              .setProgram("python simulate.py --config runs/" + name + ".yaml")
              .setJob(name)
              .setRun(run)
              .setSubmission(run)
              .build();
      tell(Key.job(name), new WriterStart(), new RunStart(null, List.of(), null));
    }

    Key open(Family family, String path) {
      Key target = Key.target(null, path);
      targets.add(target);
      tell(target, new Open(family, Access.CREATE, false, null));
      tell(Key.job(name), new Touch(target.toString(), true));
      return target;
    }

    Key openStore() {
      return open(Family.ZARR, "/nonexistent/project/%s/%d.zarr".formatted(name, targets.size()));
    }

    /** One record of new chunks with digests, each renamed into place as zarr-python does. */
    void writeChunks(Key store, int count) {
      Object[] writes = new Object[count];
      for (int i = 0; i < count; i++, chunks++) {
        String key = "temperature/c/" + chunks / 1024 + "/" + chunks / 32 % 32 + "/" + chunks % 32;
        long length = random.nextInt(200_000, 900_000);
        writes[i] =
            new ChunkWrite(
                key, length, random.nextInt(), false, 0L, ABSENT, random.nextLong(), null);
      }
      tell(store, writes);
    }

    long chunks() {
      return chunks;
    }

    void askForCheck(Key target) {
      send(target, new Revalidate("benchmark", null, null));
    }

    void beat() {
      send(Key.node(writer.getNode()), new Heartbeat(writer.getHost(), "user", true, 1, null));
    }

    void end(boolean killed) {
      WriterEnd end = new WriterEnd(killed ? null : 0, killed ? 9 : null, null, false);
      targets.forEach(target -> tell(target, end));
      tell(Key.job(name), end, new RunEnd(killed ? 137 : 0));
    }

    void tell(Key key, Object... bodies) {
      List<Event> batch = new ArrayList<>();
      long now = System.nanoTime();
      for (Object body : bodies) {
        batch.add(new Event(position += 96, now++, body));
      }
      long before = Objects.requireNonNullElse(previous.put(key, position), -1L);
      send(key, new Batch(writer, before, batch, now, null));
      events += bodies.length;
    }
  }

  /** Starts jobs that each have this many stores open. */
  List<Job> startJobs(int count, int stores) {
    List<Job> jobs = new ArrayList<>();
    while (jobs.size() < count) {
      Job job = new Job("job-" + jobs.size());
      while (job.targets.size() < stores) {
        job.openStore();
      }
      jobs.add(job);
    }
    return jobs;
  }

  /** Sends records of chunk writes, each to a random store of a random job. */
  void writeChunks(List<Job> jobs, long records, int perRecord) {
    for (long i = 0; i < records; i++) {
      Job job = jobs.get(random.nextInt(jobs.size()));
      job.writeChunks(job.targets.get(random.nextInt(job.targets.size())), perRecord);
    }
  }
}
