package dev.chunkwatch.agent.shipping;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.Entry.Format;
import dev.chunkwatch.journal.JournalWriter;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A bad file in a spool is reported, harms no other journal, and gives no access outside the spool.
 */
class UntrustedSpoolTest extends ShipperTestBase {
  private static final int SEEDS = Integer.getInteger("chunkwatch.cases", 10);
  private static final int JOURNALS_PER_SEED = 30;
  private static final long[] EXTREME_VALUES = {
    0, 1, -1, 12, 0xffff, 0x7fffffff, 1L << 31, 0x7fffffffL << 32, Long.MAX_VALUE, Long.MIN_VALUE
  };

  @TempDir Path outside;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mkfifo $0",
        "mkdir $0",
        "mkdir $0; touch $0/kept",
        "ln -s $1 $0",
        "ln -s /nowhere $0",
        "cp $1 $0; chown 65534 $0",
        "head -c 128 $1 > $0; printf '\\377\\377\\377\\177' | dd of=$0 bs=1 seek=18 conv=notrunc; truncate -s 5G $0"
      })
  void whatIsNoJournalOfTheOwnerIsALossAndGoesAway(String script) throws IOException {
    JournalWriter model = deadJournal("a1", "CHUNKWATCH_JOB=model");
    model.append(open(1, "/model"));
    Path copy = Files.move(segment(model, 0), outside.resolve("copy"));
    assumeTrue(Command.of("sh", "-ec", script, segment(model, 0), copy).run().status() == 0);

    shipAll();

    assertThat(drops("run-a1")).containsOnly(new Drop(1L, "a journal was unreadable"));
    assertThat(bodies("/model")).isEmpty();
    assertThat(spool.journals()).isEmpty();
    assertThat(copy).hasSize(64 << 10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ln -s $1 $0", "ln $1 $0", "mkfifo $0", "mkdir $0; touch $0/kept"})
  void theAgentWritesThroughNoLinkOrPipe(String script) throws IOException {
    JournalWriter writer = journal("a1");
    Path precious = Files.writeString(outside.resolve("precious"), "data");
    String shipped = writer.name() + ".shipped";
    for (String name : List.of(shipped, shipped + ".new", "agent.lock")) {
      Command.of("sh", "-ec", script, spool.folder().resolve(name), precious).output();
    }
    fill(writer, "/a");

    Agent.claim(spool).orElseThrow().close();
    shipUntil(() -> Files.notExists(segment(writer, 0)));
    restart();
    writer.append(new Entry.Closed(1, true));
    shipUntil(() -> bodies("/a").contains(new Close(true)));

    assertThat(precious).hasContent("data");
    assertThat(drops("job")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"truncate -s 0 $0", "truncate -s 200 $0", "rm $1"})
  void aJournalThatShrinksWhileItIsFollowedIsALoss(String script) throws IOException {
    JournalWriter writer = journal("a1");
    shipUntil(() -> !bodies(Key.job("job")).isEmpty());
    fill(writer, "/a");
    Command.of("sh", "-ec", script, segment(writer, 0), segment(writer, 1)).output();

    shipUntil(() -> !drops("job").isEmpty());

    assertThat(drops("job")).containsOnly(new Drop(1L, "a journal was unreadable"));
  }

  static Stream<Entry> nonsense() {
    return Stream.of(
        open(1, "other-host:/a"),
        open(1, "/a/../b"),
        open(1, "/a\0b"),
        open(1, "/caf" + (char) 0xfffd),
        open(1, "/" + "é".repeat(2048)),
        new Entry.Renamed(Format.ZARR, true, "/a", ""),
        new Entry.Wrote(1, -1, 1, 0, true, true),
        new Entry.DataWritten(1, Long.MIN_VALUE),
        new Entry.ChunkOpened(1, "../../b"),
        new Entry.ChunkRemoved(1, "/b", 0, 0),
        new Entry.DecodeFailed(1, "..", "", "", 0, 0, 0),
        new Entry.DatasetResized(1, 1, "1 x"));
  }

  @ParameterizedTest
  @MethodSource("nonsense")
  void anEntryThatMakesNoSenseIsCountedAndNotSent(Entry entry) throws IOException {
    JournalWriter writer = deadJournal("job");
    writer.append(new Entry.Opened(1, Format.ZARR, Entry.Access.UPDATE, true, false, "/a"));
    List.of(entry, new Entry.Exited(0)).forEach(writer::append);

    shipAll();

    assertThat(drops("job")).extracting(Drop::getCount).containsExactly(1L);
    assertThat(bodies("/a")).element(1).isInstanceOf(Drop.class);
    assertThat(sent.stream().map(OutgoingRecord::key).filter(key -> key.kind() == Key.Kind.TARGET))
        .containsOnly(target("/a"));
  }

  @Test
  void theUserIsTheSpoolsOwnerWhateverAJournalSays() throws IOException {
    deadJournal("0", "CHUNKWATCH_JOB=job\nUSER=nobody\nSLURM_JOB_USER=nobody");
    // This is not how segment 7 is spelt, so it could never be read or deleted.
    Files.createFile(spool.folder().resolve("0-" + NO_PROCESS + "-1.007.journal"));

    shipAll();

    assertThat(batches(Key.job("job")))
        .extracting("writer.user")
        .containsOnly(Files.getOwner(spool.folder()).getName());
  }

  @Test
  void aJournalThatStaysInThePastDoesNotHoldUpTheOthers() throws IOException {
    JournalWriter stale = deadJournal("stale");
    stale.append(new Entry.Exited(0));
    byte[] sealed = Files.readAllBytes(segment(stale, 0));
    sealed[12] = 1;
    for (int number = 0; number < 200; number++) {
      try (var file = new RandomAccessFile(segment(stale, number).toFile(), "rw")) {
        file.write(sealed, 0, 1024);
      }
    }
    journal("a1").append(open(1, "/a"));

    shipUntil(() -> !bodies("/a").isEmpty());

    assertThat(segment(stale, 100)).exists();
  }

  static IntStream seeds() {
    return IntStream.range(0, SEEDS);
  }

  /** Journals and their progress files are damaged at random, beside a sound one. */
  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void noDamageCostsMoreThanItsOwnJournal(int seed) throws Exception {
    Random random = new Random(seed);
    List<JournalWriter> writers = new ArrayList<>();
    Process process = new ProcessBuilder("sleep", "600").start();
    processes.add(process);
    for (int i = 0; i <= JOURNALS_PER_SEED; i++) {
      var started = JournalWriter.describe(process.pid(), "app", Map.of("CHUNKWATCH_JOB", "j" + i));
      writers.add(new JournalWriter(spool, "0", started));
      fill(writers.get(i), "/" + i);
    }
    shipUntil(
        () ->
            !shipper.isBehind() && writers.stream().allMatch(w -> Files.notExists(segment(w, 0))));
    restart();
    sent.clear();
    process.destroyForcibly().waitFor();
    for (int i = 0; i <= JOURNALS_PER_SEED; i++) {
      JournalWriter writer = writers.get(i);
      everyKind(writer, "/" + i);
      writer.append(new Entry.Closed(1, true));
      if (i > 0) {
        damage(
            i % 2 == 0 ? segment(writer, 1) : spool.folder().resolve(writer.name() + ".shipped"),
            random);
      }
    }

    shipAll();

    assertThat(drops("j0")).isEmpty();
    assertThat(bodies("/0")).endsWith(new Close(true));
    assertThat(spool.folder()).isEmptyDirectory();
    for (OutgoingRecord record : sent) {
      Envelope envelope = new Envelope(record.body());
      assertThat(AvroCodec.EVENTS.decode(AvroCodec.EVENTS.encode(envelope))).isNotNull();
      assertThat(Key.parse(record.key().toString())).isEqualTo(record.key());
    }
    assertThat(sent)
        .anyMatch(
            r ->
                r.body() instanceof Batch b
                    && b.getEvents().stream().anyMatch(e -> e.getBody() instanceof Drop));
  }

  /** Opens a target and fills the first segment. */
  private static void fill(JournalWriter writer, String path) {
    writer.append(open(1, path));
    for (int i = 0; i < 9; i++) {
      writer.append(new Entry.LinkMoved(1, "x".repeat(i < 8 ? 8000 : 2000), ""));
    }
  }

  private static void everyKind(JournalWriter writer, String path) {
    List.of(
            new Entry.Wrote(1, 0, 10, 7, true, true),
            new Entry.DatasetTyped(1, 96, 0, "03ff"),
            new Entry.DatasetDescribed(
                1,
                96,
                true,
                true,
                Entry.Storage.CHUNKED,
                2,
                "/d",
                "1 2",
                "3 4",
                "1 1",
                "1 0 4\n",
                "00"),
            new Entry.WriteAttributed(1, 96, 0, 0, "0 0"),
            new Entry.Opened(2, Format.ZARR, Entry.Access.CREATE, false, false, path + ".zarr"),
            new Entry.ChunkWritten(2, "c/0", 9, 7, true, false, 0, 1, 2, 0, false),
            new Entry.DecodeFailed(2, "c/0", "blosc", "", 2, 9, 0),
            new Entry.Renamed(Format.ZARR, false, path + ".zarr", path + ".moved"),
            new Entry.WriteFailed(0, "write", "EIO", "/log", "/", "ext4", false, 0),
            new Entry.OpensCounted("/", 40, 5, "3 /a\n"),
            new Entry.ChildEnded(NO_PROCESS, 9),
            new Entry.Removed(false, path + ".moved"))
        .forEach(writer::append);
  }

  private static void damage(Path file, Random random) throws IOException {
    boolean journal = file.toString().endsWith(".journal");
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
    int used = journal ? (int) bytes.order(LITTLE_ENDIAN).getLong(16) : bytes.limit();
    for (int edits = 1 + random.nextInt(4); edits > 0; edits--) {
      // The first bytes hold the header or the position, and the last the entries or the keys.
      int at =
          random.nextInt(4) == 0
              ? 4 * random.nextInt(8)
              : used - 8 - random.nextInt(Math.min(700, used - 8));
      long extreme = EXTREME_VALUES[random.nextInt(EXTREME_VALUES.length)];
      switch (random.nextInt(4)) {
        case 0 -> bytes.putLong(at, extreme);
        case 1 -> bytes.putShort(at, (short) extreme);
        default -> bytes.put(at, (byte) random.nextInt());
      }
    }
    if (!journal && random.nextInt(4) > 0) {
      CRC32C checksum = new CRC32C();
      checksum.update(bytes.array(), 0, used - 4);
      bytes.putInt(used - 4, (int) checksum.getValue());
    }
    try (FileChannel channel = FileChannel.open(file, WRITE)) {
      channel.write(bytes);
      channel.truncate(random.nextInt(8) == 0 ? random.nextInt(used) : bytes.limit());
    }
  }
}
