package dev.chunkwatch.agent.shipping;

import static org.awaitility.Awaitility.await;

import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.SpaceSample;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.Entry.Format;
import dev.chunkwatch.journal.JournalWriter;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A shipper on a spool of its own, and the records that it has produced. */
abstract class ShipperTestBase {
  static final int NO_PROCESS = 999_999_999;

  final List<Process> processes = new ArrayList<>();
  final List<OutgoingRecord> sent = new ArrayList<>();
  Spool spool;
  Shipper shipper;

  @BeforeEach
  void begin(@TempDir Path folder) throws IOException {
    spool = new Spool(folder);
    shipper = new Shipper(spool, NodeIdentity.of(spool));
  }

  @AfterEach
  void end() throws IOException {
    processes.forEach(Process::destroyForcibly);
    shipper.close();
  }

  JournalWriter journal(String run) throws IOException {
    Process process = new ProcessBuilder("sleep", "600").start();
    processes.add(process);
    return new JournalWriter(
        spool, run, JournalWriter.describe(process.pid(), "app", Map.of("CHUNKWATCH_JOB", "job")));
  }

  void restart() throws IOException {
    shipper.close();
    shipper = new Shipper(spool, NodeIdentity.of(spool));
  }

  void shipUntil(BooleanSupplier done) {
    await()
        .atMost(Duration.ofMinutes(5))
        .pollInterval(Duration.ofMillis(5))
        .until(
            () -> {
              do {
                shipper.collect().forEach(this::take);
                shipper.acknowledge();
              } while (shipper.isBehind() && !done.getAsBoolean());
              return done.getAsBoolean();
            });
  }

  void take(OutgoingRecord record) {
    sent.add(record);
  }

  /** A journal of a job of its own, whose writer is gone. */
  JournalWriter deadJournal(String job) throws IOException {
    return deadJournal("0", "CHUNKWATCH_JOB=" + job);
  }

  JournalWriter deadJournal(String run, String environment) throws IOException {
    NodeIdentity node = NodeIdentity.of(spool);
    return new JournalWriter(
        spool,
        run,
        new Entry.Started(
            NO_PROCESS, 1, 0, node.pidNamespace(), node.host(), node.bootId(), "app", environment));
  }

  Path segment(JournalWriter writer, int number) {
    return spool.folder().resolve(writer.name() + "." + number + ".journal");
  }

  void shipAll() {
    shipUntil(shipper::isIdle);
  }

  List<Drop> drops(String job) {
    return bodies(Key.job(job)).stream()
        .filter(Drop.class::isInstance)
        .map(Drop.class::cast)
        .toList();
  }

  static Entry open(int handle, String path) {
    return new Entry.Opened(handle, Format.HDF5, Entry.Access.CREATE, true, false, path);
  }

  static Key target(String path) {
    return Key.target(null, path);
  }

  Stream<Batch> batches(Key key) {
    return sent.stream()
        .filter(record -> record.key().equals(key))
        .map(record -> (Batch) record.body());
  }

  /** Without samples of free space, which another thread takes and which may come in any round. */
  List<Object> bodies(Key key) {
    return batches(key)
        .flatMap(batch -> batch.getEvents().stream())
        .map(Event::getBody)
        .filter(body -> !(body instanceof SpaceSample))
        .toList();
  }

  List<Object> bodies(String path) {
    return bodies(target(path));
  }
}
