package dev.chunkwatch.producer;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.Entry.Access;
import dev.chunkwatch.journal.Entry.Format;
import dev.chunkwatch.journal.FileVersions;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProducerTest {
  /** The CRC32C of "123456789", the check value of every catalogue of CRCs. */
  private static final int CHECK_VALUE = 0xe3069283;

  private Path folder;
  private Spool spool;
  private long dropped;

  /** The launcher notes how it was started. */
  @BeforeEach
  void prepare(@TempDir Path temporary) throws IOException {
    folder = temporary.toRealPath();
    spool = new Spool(folder.resolve("spool"));
    Files.createSymbolicLink(folder.resolve("link"), Files.createDirectory(folder.resolve("real")));
    Path launcher = Files.createDirectories(folder.resolve("home/bin")).resolve("chunkwatch");
    Files.writeString(
        launcher,
        """
        #!/bin/sh
        read -r pid _ _ _ _ session _ </proc/$$/stat
        [ "$pid" = "$session" ] && leader=yes
        echo "$* in $PWD, job '$CHUNKWATCH_JOB', spool $CHUNKWATCH_SPOOL, own session $leader"
        """);
    assertThat(launcher.toFile().setExecutable(true)).isTrue();
  }

  @Test
  void aFilesStepsReachTheJournalUnderItsRealPath() throws IOException {
    assertThat(job("file").output()).as("the buffer's position").isEqualTo("2");

    String part = folder + "/real/out.part";
    assertThat(entries())
        .containsExactly(
            new Entry.Opened(1, Format.UNKNOWN, Access.CREATE, false, false, part),
            new Entry.Wrote(1, 0, 9, CHECK_VALUE, true, true),
            new Entry.Flushed(1, 0),
            new Entry.Closed(1, true),
            new Entry.Renamed(Format.UNKNOWN, false, part, folder + "/real/out.h5"));
  }

  @Test
  void aResizeTheStartOfSwmrAndARemovalAreToldOfTheSameRealPath() throws IOException {
    job("scratch").output();

    String file = folder + "/real/out.h5";
    assertThat(entries())
        .containsExactly(
            new Entry.Opened(1, Format.UNKNOWN, Access.CREATE, false, false, file),
            new Entry.Resized(1, 4096),
            new Entry.SwmrStarted(1),
            new Entry.Closed(1, true),
            new Entry.Removed(false, file));
  }

  @Test
  void aFailureToDecodeIsAReadersAndNamesOnlyAVersionThatWasRead() throws IOException {
    Path store = Files.createDirectory(folder.resolve("in.zarr"));
    long version = FileVersions.of(Files.writeString(store.resolve("0.0"), "bad"));
    Files.writeString(store.resolve("0.1"), "worse");

    long before = System.nanoTime();
    job("undecodable").output();

    long readAt = entries(Entry.DecodeFailed.class).get(0).readAt();
    assertThat(readAt).isBetween(before, System.nanoTime());
    assertThat(entries())
        .containsExactly(
            new Entry.Opened(1, Format.ZARR, Access.READ, false, false, store.toString()),
            new Entry.DecodeFailed(
                1, "0.0", "gzip", "java.io.IOException: no header", version, 3, readAt),
            new Entry.DecodeFailed(
                1, "0.1", "zstd", "java.io.IOException: cut short", Entry.NO_VERSION, 5, 0),
            new Entry.Closed(1, true));
  }

  @Test
  void aFolderThatIsDeclaredSharedIsShared() throws IOException {
    job("file").env("CHUNKWATCH_SHARED", "/nowhere:" + folder + "/link").output();

    assertThat(entries(Entry.Opened.class)).extracting(Entry.Opened::shared).containsExactly(true);
  }

  @Test
  void aKilledJhdfWriterLeavesAnOpenWithoutAClose() throws IOException {
    assertThat(job("killed").run().status()).isEqualTo(137);

    assertThat(entries())
        .containsExactly(
            new Entry.Opened(1, Format.HDF5, Access.CREATE, false, false, folder + "/out.h5"));
  }

  @Test
  void aJhdfFileIsClosedOnceH5pyCanReadIt() throws IOException {
    job("jhdf").output();

    long size = Files.size(folder.resolve("out.h5"));
    assertThat(entries())
        .endsWith(new Entry.Wrote(1, 0, size, 0, false, true), new Entry.Closed(1, true));
    assertThat(python("import h5py; print(h5py.File('out.h5')['x'][:])")).isEqualTo("[1 2 3]");
  }

  @Test
  void aZarrJavaArrayIsRecordedWithDigestsAndWhatEachWriteWasBasedOn() throws IOException {
    job("zarr").output();

    List<Entry.ChunkWritten> writes = entries(Entry.ChunkWritten.class);
    assertThat(writes)
        .extracting(Entry.ChunkWritten::key)
        .containsExactly("zarr.json", "c/0", "c/1", "c/0");
    Entry.ChunkWritten whole = writes.get(1);
    Entry.ChunkWritten partial = writes.get(3);
    byte[] stored = Files.readAllBytes(folder.resolve("out.zarr/c/0"));
    assertThat(whole.basedOn()).isEqualTo(Entry.NO_VERSION);
    assertThat(whole.replaced()).isEqualTo(Entry.ABSENT);
    assertThat(partial.basedOn()).isEqualTo(whole.produced()).isEqualTo(partial.replaced());
    assertThat(partial.digest()).isEqualTo(TargetHandle.digest(ByteBuffer.wrap(stored)));
    assertThat(partial.length()).isEqualTo(stored.length);
    assertThat(entries(Entry.ChunkOpened.class)).hasSize(4);
    assertThat(entries(Entry.ChunkRemoved.class))
        .containsExactly(new Entry.ChunkRemoved(1, "c/1", 0, writes.get(2).produced()));
    assertThat(python("import zarr; print(zarr.open('out.zarr')[:])"))
        .isEqualTo("[1 9 3 4 0 0 0 0]");
  }

  @Test
  void misuseThrowsNothingKeepsTheInterruptAndCountsAsDropped() throws IOException {
    assertThat(job("misuse").run()).isEqualTo(new Command.Result(0, "true", ""));

    assertThat(entries()).hasSize(3).endsWith(new Entry.Closed(1, false));
    assertThat(entries(Entry.WriteFailed.class))
        .extracting(Entry.WriteFailed::error)
        .containsExactly("ENOSPC");
    assertThat(dropped).isEqualTo(4);
  }

  @Test
  void aSpoolThatCannotBeMadeChangesNothingForTheJob() throws IOException {
    Files.createFile(spool.folder());

    assertThat(job("file").run()).isEqualTo(new Command.Result(0, "2", ""));
  }

  @Test
  void whatHappenedBeforeTheSpoolWorkedIsNotLost() throws IOException {
    Files.createFile(spool.folder());

    job("late").output();

    assertThat(entries()).hasSize(3).endsWith(new Entry.Flushed(1, 0), new Entry.Closed(1, true));
  }

  @Test
  void aSpoolThatHangsCostsEntriesButNotTheJob() throws IOException {
    job("flood").output();

    // The writes, and the start, the open, the file's last version and the close.
    assertThat(allEntries().size() + dropped).isEqualTo(100_004);
    assertThat(dropped).isPositive();
  }

  @Test
  void anAgentIsStartedApartFromTheJob() {
    job("file").env("CHUNKWATCH_JOB", "mine").output();

    await()
        .untilAsserted(
            () ->
                assertThat(spool.agentLog())
                    .hasContent(
                        "agent --on-demand in /, job '', spool %s, own session yes"
                            .formatted(spool.folder())));
  }

  @Test
  void noAgentIsStartedWhileOneHoldsTheLock() throws IOException {
    spool.prepare();
    try (FileChannel agent = FileChannel.open(spool.agentLock(), CREATE, WRITE)) {
      agent.lock();
      job("file").output();
    }

    assertThat(entries()).isNotEmpty();
    assertThat(spool.agentLog()).doesNotExist();
  }

  private Command job(String name) {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    String classes = System.getProperty("java.class.path");
    return Command.of(
            java, "-XX:TieredStopAtLevel=1", "-cp", classes, SampleWriters.class.getName(), name)
        .in(folder)
        .env("CHUNKWATCH_SPOOL", "spool")
        .env("CHUNKWATCH_HOME", "home");
  }

  private String python(String program) {
    return Python.CURRENT.command("-c", program).in(folder).output().strip();
  }

  /** All but the first, which says who the writer is. */
  private List<Entry> allEntries() throws IOException {
    List<Entry> entries = new ArrayList<>();
    assertThat(spool.journals()).hasSize(1);
    var name = spool.journals().keySet().iterator().next();
    try (JournalReader reader = new JournalReader(spool, name, 0, 0)) {
      await().until(() -> reader.read((position, time, entry) -> entries.add(entry)));
      dropped = reader.dropped();
    }
    return entries;
  }

  private List<Entry> entries() throws IOException {
    List<Entry> entries = allEntries();
    // Versions differ in each run.
    entries.removeIf(Entry.VersionSeen.class::isInstance);
    return entries.subList(1, entries.size());
  }

  private <T> List<T> entries(Class<T> type) throws IOException {
    return entries().stream().filter(type::isInstance).map(type::cast).toList();
  }
}
