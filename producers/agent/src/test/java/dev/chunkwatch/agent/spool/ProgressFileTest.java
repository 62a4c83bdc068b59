package dev.chunkwatch.agent.spool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.chunkwatch.agent.shipping.Shipper;
import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.JournalProgress.OpenTarget;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.ProgressClosedTarget;
import dev.chunkwatch.avro.ProgressLastSent;
import dev.chunkwatch.avro.ProgressOpenTarget;
import dev.chunkwatch.avro.ProgressRecord;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProgressFileTest {
  private static final JournalName NAME = new JournalName("a1", 14519, "1");
  private static final long SEGMENT_1 = 1L << 32;

  private Spool spool;
  private Path path;
  private ProgressFile file;

  @BeforeEach
  void begin(@TempDir Path folder) {
    spool = new Spool(folder);
    path = folder.resolve(NAME + ".shipped");
    file = new ProgressFile(spool, NAME);
  }

  @Test
  void everyFieldSurvives() throws IOException {
    file.save(example());

    assertThat(load()).usingRecursiveComparison().isEqualTo(example());
    assertThat(spool.folder().toFile().list()).containsExactly(NAME + ".shipped");
  }

  /**
   * The release's own agent wrote these files. The writer opened /open and /closed, closed the
   * latter, and wrote on into a second segment. The agent shipped that, deleted the first segment
   * and stopped. The writer then wrote 2 more bytes and exited with status 1.
   */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void shippingResumesExactlyWhereTheFirstReleaseStopped(boolean savedAgain) throws IOException {
    copy("release-0.1.0.shipped", path);
    copy("release-0.1.0.1.journal", spool.folder().resolve(NAME + ".1.journal"));
    if (savedAgain) {
      file.save(load());
      assertThat(Files.readAllBytes(path)).as("Avro's header").startsWith(0xc3, 1);
    }

    List<OutgoingRecord> sent = new ArrayList<>();
    try (Shipper shipper = new Shipper(new SpoolSource(spool, NodeIdentity.of(spool)))) {
      sent.addAll(shipper.collect());
      shipper.acknowledge();
    }

    sent.removeIf(record -> !(record.body() instanceof Batch));
    WriterEnd end = new WriterEnd(1, null, null, false);
    assertThat(sent)
        .extracting(
            record -> record.key().toString(),
            record -> batch(record).getPrevious(),
            ProgressFileTest::bodies)
        .containsExactly(
            tuple("target::/open", SEGMENT_1 + 152, List.of(new DataWrite(2L), end)),
            tuple("target::/closed", 286L, List.of(end)),
            tuple("job:job", 257L, List.of(end)));
    assertThat(batch(sent.get(0)).getEvents().get(0).getPosition()).isEqualTo(SEGMENT_1 + 176);
    assertThat(batch(sent.get(0)).getWriter())
        .extracting("host", "pid", "rank")
        .containsExactly("node1", 14519, 3);
    assertThat(spool.folder()).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileThatIsCutOrChangedAnywhereIsALoss(boolean oldFormat) throws IOException {
    if (oldFormat) {
      copy("release-0.1.0.shipped", path);
    } else {
      file.save(example());
    }
    byte[] whole = Files.readAllBytes(path);

    for (int at = 0; at < whole.length; at++) {
      Files.write(path, Arrays.copyOf(whole, at));
      assertStartsOver();
      byte[] changed = whole.clone();
      changed[at] ^= (byte) 0x81;
      Files.write(path, changed);
      assertStartsOver();
    }
  }

  static Stream<List<?>> forgeries() {
    String longPath = "target::/" + "p".repeat(4000);
    return Stream.of(
        List.of(new ProgressClosedTarget("job:not-a-target")),
        List.of(new ProgressClosedTarget("target::/a/../b")),
        List.of(new ProgressClosedTarget("target:" + "h".repeat(1 << 20) + ":/a")),
        List.of(new ProgressLastSent("job:job", SEGMENT_1 + 500)),
        IntStream.range(0, 2000)
            .mapToObj(
                handle ->
                    new ProgressOpenTarget(handle, longPath, Family.HDF5, true, false, false, null))
            .toList());
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("forgeries")
  void aForgedRecordWithAValidChecksumIsALoss(List<?> forged) throws IOException {
    List<ProgressRecord> records = new ArrayList<>(ProgressRecords.of(example()));
    writeWithChecksum(encode(records));
    assertThat(load().position).isEqualTo(example().position);

    forged.forEach(body -> records.add(new ProgressRecord(body)));
    writeWithChecksum(encode(records));
    assertStartsOver();
  }

  /** These tests run with an agent's heap, which the claimed 1 GiB would exhaust. */
  @Test
  void aForgedStringLengthIsNotAllocated() throws IOException {
    byte[] emptyKey = encode(List.of(new ProgressRecord(new ProgressClosedTarget(""))));
    byte[] gibibyte = {-128, -128, -128, -128, 8};
    int beforeLength = emptyKey.length - 2;
    writeWithChecksum(
        ByteBuffer.allocate(beforeLength + gibibyte.length)
            .put(emptyKey, 0, beforeLength)
            .put(gibibyte)
            .array());

    assertStartsOver();
  }

  private static JournalProgress example() {
    JournalProgress progress = new JournalProgress(new MemoryBudget());
    progress.position = SEGMENT_1 + 500;
    progress.started = new Entry.Started(1, 2, 3, 4, "node1", "boot", "app", "SLURM_JOB_ID=7\n");
    progress.startedAt = 5;
    progress.hostPid = 6;
    progress.lastCloseAt = 7;
    progress.exitStatus = 8;
    progress.runWaitStatus = 9;
    progress.isRun = true;
    progress.countUnusable(Entry.Limit.PATH);
    progress.open(1, new OpenTarget(Key.target(null, "/é.zarr"), Entry.Format.ZARR, true, false));
    progress.open(
        2,
        new OpenTarget(
            Key.target("node1", "/b"), Entry.Format.HDF5, false, true, true, Protection.ROLLBACK));
    progress.addClosed(Key.target(null, "/c"));
    progress.noteSent(Key.job("7"), 128);
    progress.noteSent(Key.target(null, "/c"), 200);
    return progress;
  }

  private JournalProgress load() {
    return file.load(1, new MemoryBudget());
  }

  private void assertStartsOver() {
    JournalProgress fresh = new JournalProgress(new MemoryBudget());
    fresh.countUnusable(Entry.Limit.NONE);
    assertThat(load()).usingRecursiveComparison().isEqualTo(fresh);
  }

  private static byte[] encode(List<ProgressRecord> records) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    AvroCodec.PROGRESS.writeSequence(records, bytes);
    return bytes.toByteArray();
  }

  private void writeWithChecksum(byte[] bytes) throws IOException {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes);
    Files.write(
        path,
        ByteBuffer.allocate(bytes.length + 4).put(bytes).putInt((int) checksum.getValue()).array());
  }

  private static void copy(String resource, Path to) throws IOException {
    try (InputStream bytes = ProgressFileTest.class.getResourceAsStream(resource)) {
      Files.copy(Objects.requireNonNull(bytes), to);
    }
  }

  private static Batch batch(OutgoingRecord record) {
    return (Batch) record.body();
  }

  private static List<Object> bodies(OutgoingRecord record) {
    return batch(record).getEvents().stream().map(Event::getBody).toList();
  }
}
