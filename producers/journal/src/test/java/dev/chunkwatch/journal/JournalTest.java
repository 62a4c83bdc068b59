package dev.chunkwatch.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JournalTest {
  private Spool spool;
  private JournalWriter writer;

  @BeforeEach
  void begin(@TempDir Path folder) throws IOException {
    spool = new Spool(folder);
    writer = JournalWriter.forThisProcess(spool, "test", Map.of("PMI_RANK", "3", "SECRET", "x"));
  }

  @Test
  void versionOneOfAnEntryKeepsItsBytes() {
    ByteBuffer bytes = ByteBuffer.allocate(64).order(LITTLE_ENDIAN);

    EntryType.encode(
        new Entry.Opened(2, Entry.Format.ZARR, Entry.Access.CREATE, true, false, "/é"), 5, bytes);

    assertThat(HexFormat.of().formatHex(bytes.array(), 0, bytes.position()))
        .isEqualTo("1900" + "0600" + "0500000000000000" + "02000000" + "03020100" + "03002fc3a9");
  }

  @Test
  void componentsThatAnOlderWriterDidNotKnowReadAsZero() {
    ByteBuffer handleAlone = ByteBuffer.allocate(4).order(LITTLE_ENDIAN).putInt(0, 2);

    assertThat(EntryType.withCode(16).decode(handleAlone))
        .isEqualTo(new Entry.DecodeFailed(2, "", "", "", 0, 0, 0));
  }

  @Test
  void aWriterThatCanStartNoThreadDropsEntriesAndThrowsNothing() throws IOException {
    AtomicInteger refusals = new AtomicInteger();
    writer.allocateOn(
        work -> {
          refusals.incrementAndGet();
          throw new OutOfMemoryError("unable to create native thread");
        });

    await()
        .until(
            () -> {
              writer.append(new Entry.Closed(1, true));
              return refusals.get() > 0;
            });
    IntStream.range(0, 10_000).forEach(n -> writer.append(new Entry.DataWritten(1, n)));

    try (JournalReader reader = new JournalReader(spool, writer.name(), 0, 0)) {
      reader.read((position, time, entry) -> {});
      assertThat(reader.dropped()).isPositive();
    }
  }

  @Test
  void aReaderSeesEveryEntryInOrderWhileSegmentsComeAndGo() throws Exception {
    int count = 300_000;
    var writing = CompletableFuture.runAsync(() -> append(count));
    List<Entry> read = new ArrayList<>();
    try (JournalReader reader = new JournalReader(spool, writer.name(), 0, 0)) {
      for (boolean done = false; !done; reader.deleteSegmentsBefore(reader.position())) {
        boolean written = writing.isDone();
        done = reader.read((position, time, entry) -> read.add(entry)) && written;
      }
      writing.get();
      assertThat(reader.torn() + reader.dropped()).isZero();
    }

    assertThat(((Entry.Started) read.remove(0)).environment())
        .isEqualTo("CHUNKWATCH_CLUSTER=-\nPMI_RANK=3\n");
    assertThat(read).isEqualTo(IntStream.range(0, count).mapToObj(JournalTest::entry).toList());
    assertThat(spool.journals().get(writer.name())).isPositive();
  }

  @ParameterizedTest
  @ValueSource(
      ints = {
        Segment.MAGIC_AT,
        Segment.VERSION_AT,
        Segment.COMMITTED_AT,
        Segment.HEADER_BYTES,
        1000
      })
  void aTornSegmentCostsOnlyItself(int offset) throws IOException {
    append(20_000);
    try (FileChannel segment = FileChannel.open(spool.segment(writer.name(), 1), WRITE)) {
      byte[] garbage = new byte[offset < Segment.HEADER_BYTES ? 4 : 100];
      Arrays.fill(garbage, offset < Segment.HEADER_BYTES ? (byte) 0x7f : 0);
      segment.write(ByteBuffer.wrap(garbage), offset);
    }

    List<Entry> read = new ArrayList<>();
    try (JournalReader reader = new JournalReader(spool, writer.name(), 0, 0)) {
      await()
          .pollInterval(Duration.ofMillis(1))
          .until(() -> reader.read((position, time, entry) -> read.add(entry)));
      assertThat(reader.torn()).isEqualTo(1);
    }
    assertThat(read).contains(entry(0)).endsWith(entry(19_999));
  }

  @Test
  void aWriterWhoseAgentIsFarBehindDropsAndCounts() throws IOException {
    Entry large = new Entry.Removed(false, "x".repeat(8000));
    for (int i = 0; i < 16_000; i++) {
      writer.append(large);
    }

    List<Long> read = new ArrayList<>();
    try (JournalReader reader = new JournalReader(spool, writer.name(), 0, 0)) {
      await()
          .pollInterval(Duration.ofMillis(1))
          .until(() -> reader.read((position, time, entry) -> read.add(position)));
      assertThat(reader.dropped()).isPositive().isEqualTo(16_001 - read.size());
    }
  }

  @Test
  void aSegmentIsForItsOwnerAlone() throws IOException {
    assertThat(Files.getPosixFilePermissions(spool.segment(writer.name(), 0)))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void aProgramsNameCannotDisguiseItsState() {
    String fields = " 1".repeat(16) + " %d 0 777 0 55" + " 0".repeat(27) + " 9\n";

    assertThat(ProcessStat.parse("7 (a) S (b) Z" + fields.formatted(1)))
        .isEqualTo(new ProcessStat(777, true, 9, 55));
    assertThat(ProcessStat.parse("7 (a) Z" + fields.formatted(4)).zombie()).isFalse();
  }

  private void append(int count) {
    IntStream.range(0, count).mapToObj(JournalTest::entry).forEach(writer::append);
  }

  private static Entry entry(int number) {
    return new Entry.DataWritten(1, number);
  }
}
