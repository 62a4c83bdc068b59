import dev.chunkwatch.avro.*;
import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.schemas.*;
import java.nio.file.Path;
import java.util.*;
import org.apache.kafka.clients.producer.Producer;

/**
 * Fills a log for replay.sh, as agents would: batches of 100 events, compressed with LZ4.
 *
 * <p>Usage: ReplayLoad CLIENT_FILE EVENTS. Jobs of 10,000 events run 20 at a time, and delete their
 * file. Two more are killed with files open: "short" runs amid the others, and "long" from the
 * first record to the last, with files in every partition.
 */
final class ReplayLoad {
  private static final int BATCH = 100;
  private static final int BATCHES_A_JOB = 100;
  private static final int AT_A_TIME = 20;
  private static final int LONG_FILES = 50;

  private final Random random = new Random(1);
  private final Topic<Envelope> log;
  private final Producer<String, byte[]> producer;
  private long events;

  private ReplayLoad(Topic<Envelope> log, Producer<String, byte[]> producer) {
    this.log = log;
    this.producer = producer;
  }

  public static void main(String[] arguments) throws Exception {
    Destination kafka = new Destination(ClientFile.read(Path.of(arguments[0])), Topics.DEFAULT);
    try (var producer = kafka.producer(Map.of("compression.type", "lz4", "batch.size", 65536))) {
      ReplayLoad load = new ReplayLoad(kafka.events(), producer);
      load.fill(Long.parseLong(arguments[1]));
      System.out.printf("%,d events%n", load.events);
    }
  }

  private void fill(long wanted) {
    int waves = (int) Math.max(1, wanted / (AT_A_TIME * BATCHES_A_JOB * BATCH));
    Job longJob = new Job("long", LONG_FILES);
    for (int wave = 0; wave < waves; wave++) {
      List<Job> jobs = new ArrayList<>();
      while (jobs.size() < AT_A_TIME) {
        boolean middle = wave == waves / 2 && jobs.isEmpty();
        jobs.add(new Job(middle ? "short" : "job-" + wave + "-" + jobs.size(), 1));
      }
      for (int batch = 0; batch < BATCHES_A_JOB; batch++) {
        jobs.forEach(Job::write);
        if (batch % 10 == 0) {
          longJob.write();
        }
      }
      jobs.forEach(job -> job.end(job.writer.getJob().equals("short")));
    }
    longJob.end(true);
  }

  private final class Job {
    private final Writer writer;
    private final Key key;
    private final List<Key> files = new ArrayList<>();
    private final Map<Key, Long> previous = new HashMap<>();
    private long position;
    private int batches;

    Job(String name, int count) {
      writer =
          new Writer(
              name, name, name, "boot", 7, "ada", "", name, name, null, null, 1, null, null, 0L);
      key = Key.job(name);
      send(key, new WriterStart(), new RunStart(null, List.of(), null));
      while (files.size() < count) {
        Key file = Key.target(null, "/nonexistent/" + name + "/" + files.size() + ".h5");
        files.add(file);
        send(file, new Open(Family.HDF5, Access.CREATE, false), new SwmrStart());
        send(key, new Touch(file.toString(), true));
      }
    }

    void write() {
      Object[] bodies = new Object[BATCH];
      for (int i = 0; i < BATCH; i += 2) {
        bodies[i] = i == BATCH / 2 ? new Flush(0L) : new DataWrite(65536L);
        bodies[i + 1] = new RangeWrite((position + i) * 32768, 65536L, random.nextInt(), false);
      }
      send(files.get(batches++ % files.size()), bodies);
    }

    void end(boolean killed) {
      WriterEnd end = new WriterEnd(killed ? null : 0, killed ? 9 : null, null, false);
      for (Key file : files) {
        send(file, killed ? new Object[] {end} : new Object[] {new Close(true), new Remove()});
      }
      send(key, end, new RunEnd(killed ? 137 : 0));
    }

    private void send(Key to, Object... bodies) {
      List<Event> batch = new ArrayList<>();
      for (Object body : bodies) {
        batch.add(new Event(++position, System.nanoTime(), body));
      }
      long before = Objects.requireNonNullElse(previous.put(to, position), -1L);
      producer.send(
          log.record(to, new Envelope(new Batch(writer, before, batch, System.nanoTime()))));
      events += bodies.length;
    }
  }
}
