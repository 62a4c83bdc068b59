package dev.chunkwatch.agent.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.Pace;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real recorder, under real jobs, and what ingesting makes of its recordings. */
class RecordingIngesterTest implements RecordingIngester.Listener {
  /**
   * {@code write NAME N} makes a NetCDF file in 1 + N / 4 writes, and {@code await NAME} waits for
   * a file.
   */
  private static final String FUNCTIONS =
      """
      write() { { printf 'CDF\\1'; head -c $2 /dev/zero; } | dd of=$1 obs=4 status=none; }
      await() { until [ -e $1 ]; do sleep 0.02; done; }
      """;

  private static final Key JOB =
      new JobId("job", System.getProperty("user.name"), JobId.NO_CLUSTER).key();

  private final List<OutgoingRecord> sent = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();
  private Path root;
  private Path records;

  @BeforeEach
  void begin(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    records = root.resolve("shared/records");
  }

  @AfterEach
  void end() throws IOException {
    for (Path part : list(root.resolve("spool"))) {
      Agent.of(new Spool(part)).ifPresent(ProcessHandle::destroyForcibly);
    }
  }

  @Test
  void aBacklogOfManySegmentsArrivesWholeAndInOrder() throws Exception {
    job("write a 1200000; write b 4").output();

    ingest();

    assertThat(bodies(target("a"), RangeWrite.class))
        .extracting(RangeWrite::getOffset)
        .hasSize(300_001)
        .isSorted()
        .doesNotHaveDuplicates();
    assertThat(bodies(target("b"), Close.class)).containsExactly(new Close(true));
    assertThat(bodies(JOB, Drop.class)).isEmpty();
    assertThat(bodies(JOB, Object.class)).last().isEqualTo(new RunEnd(0));
    assertThat(paces(target("a"))).containsExactly(true);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "write a 4",
        // No parent reports how this writer ends.
        "( (exec 3> a; printf 'CDF\\1' >&3; touch up$$; read pid _ < /proc/self/stat; kill -9 $pid) & );"
            + " await up$$",
        // This one outlives its run.
        "(exec 3> a$$; printf 'CDF\\1' >&3; touch up$$; await over) > /dev/null 2>&1 & await up$$"
      })
  void eachRunEndsBeforeItsRerunBeginsOnWhicheverRecord(String script) throws Exception {
    for (int rerun = 0; rerun < 6; rerun++) {
      job(script).env("CHUNKWATCH_SPOOL", root.resolve("spool/" + rerun / 2)).output();
    }
    Files.createFile(root.resolve("over"));

    until(this::ingestAfresh);

    assertThat(list(records)).hasSize(3);
    assertThat(bodies(JOB, Object.class))
        .filteredOn(body -> body instanceof RunStart || body instanceof RunEnd)
        .map(body -> body instanceof RunStart)
        .containsExactly(
            true, false, true, false, true, false, true, false, true, false, true, false);
  }

  @Test
  void aTornFrameCostsOnlyItself() throws Exception {
    job("write torn 4; write whole 4").output();
    Path record = list(records).get(0);
    String bytes = Files.readString(record, ISO_8859_1);
    Files.writeString(record, bytes.replace("/torn", "/t0rn"), ISO_8859_1);

    ingest();

    assertThat(sent).extracting(OutgoingRecord::key).doesNotContain(target("torn"), target("t0rn"));
    assertThat(bodies(target("whole"), RangeWrite.class)).hasSize(2);
    assertThat(bodies(JOB, Drop.class)).isNotEmpty();
    assertThat(bodies(JOB, RunEnd.class)).containsExactly(new RunEnd(0));
    assertThat(problems).containsExactly("a damaged part is left out");
  }

  @Test
  void aFrameThatAKilledRecorderLeftUnfinishedHoldsUpNoLaterOne() throws Exception {
    job("write first 40000").output();
    Path record = list(records).get(0);
    String bytes = Files.readString(record, ISO_8859_1);
    job("write second 4").output();
    String later = Files.readString(record, ISO_8859_1).substring(bytes.length());
    Files.writeString(
        record, bytes.substring(0, bytes.indexOf("/first") + 999) + later, ISO_8859_1);

    assertThat(ingest()).isTrue();

    assertThat(bodies(target("second"), Close.class)).hasSize(1);
    assertThat(bodies(JOB, Drop.class)).isNotEmpty();
  }

  @Test
  void aFolderThatIsDeletedUnderTheJobIsMadeAgainAndIsAGap() throws Exception {
    job("write early 4; until grep -qs early $1/*; do sleep 0.1; done; rm -r $1; write late 4")
        .output();

    ingest();

    assertThat(bodies(target("late"), Close.class)).hasSize(1);
    assertThat(bodies(JOB, Drop.class)).isNotEmpty();
  }

  @Test
  void aFolderThatHangsStallsNeitherTheJobNorRun() throws Exception {
    Path disk = Files.createDirectories(records.getParent());
    String mount = "truncate -s 8M image && mkfs.ext4 -q image && mount -o loop image $0";
    assumeTrue(
        Command.of("sh", "-c", mount, disk).in(root).run().status() == 0, "mounting needs root");
    try {
      Command.of("fsfreeze", "--freeze", disk).output();
      Command.Result result = job("write a 4; exit 3", "--wait", "200ms").run();
      Command.of("fsfreeze", "--unfreeze", disk).output();

      assertThat(result.status()).isEqualTo(3);
      assertThat(result.err()).contains("not shipped yet");
      until(() -> ingest() && !bodies(JOB, RunEnd.class).isEmpty());
      assertThat(bodies(target("a"), Close.class)).hasSize(1);
      assertThat(bodies(JOB, Drop.class)).isEmpty();
    } finally {
      Command.of("sh", "-c", "fsfreeze --unfreeze $0; umount --lazy $0", disk).run();
    }
  }

  @Test
  void aRunningJobStaysHeldAndItsRecorderCanBeReplaced() throws Exception {
    String script = "write a 4; exec 3> b; printf 'CDF\\1' >&3; await go; write c 4; kill -9 $$";
    try (var job = job(script).start()) {
      until(() -> !ingest() && !bodies(target("b"), RangeWrite.class).isEmpty());
      assertThat(paces(target("a"))).containsOnly(false);
      try (RecordingIngester following = ingester(root.resolve("bookmarks"))) {
        following.catchUp();
        following.checkpoint(false);
      }
      assertThat(paces(JOB)).containsOnly(false);
      assertThat(paces(Key.job("job"))).as("the key of the name alone").isEmpty();
      assertThat(sent)
          .extracting(OutgoingRecord::body)
          .filteredOn(Heartbeat.class::isInstance)
          .extracting("silentMillis")
          .containsOnly(0L);

      Agent.of(new Spool(list(root.resolve("spool")).get(0))).orElseThrow().destroyForcibly();
      Files.createFile(root.resolve("go"));
      assertThat(job.await().status()).isEqualTo(137);
    }

    assertThat(ingest()).isTrue();

    assertThat(paces(target("a"))).endsWith(true);
    assertThat(bodies(target("b"), WriterEnd.class))
        .extracting(WriterEnd::getSignal)
        .containsExactly(9);
    assertThat(bodies(target("c"), Close.class)).hasSize(1);
    assertThat(bodies(JOB, Drop.class)).isEmpty();
    sent.clear();
    ingest();
    assertThat(sent).isEmpty();
  }

  @Override
  public void sending(JobId job, int events) {}

  @Override
  public void problem(Path record, String what, boolean fatal) {
    problems.add(what);
  }

  @Override
  public void awaitMonitor() {}

  private Command job(String script, Object... flags) {
    return Command.of(Project.file("producers/native/target/libexec/chunkwatch-run"))
        .with("--job", "job", "--shared", root, "--record", records, "--wait", "60s")
        .with(flags)
        .with("sh", "-c", FUNCTIONS + script, "-", records)
        .in(root)
        .env("CHUNKWATCH_SPOOL", root.resolve("spool"));
  }

  /** Returns whether every recording had ended. */
  private boolean ingest() throws Exception {
    return ingest(root.resolve("bookmarks"));
  }

  private boolean ingestAfresh() throws Exception {
    sent.clear();
    return ingest(Files.createTempDirectory(root, "bookmarks"));
  }

  private boolean ingest(Path bookmarks) throws Exception {
    try (RecordingIngester ingest = ingester(bookmarks)) {
      boolean all = ingest.catchUp();
      ingest.checkpoint(true);
      return all;
    }
  }

  private RecordingIngester ingester(Path bookmarks) throws Exception {
    return new RecordingIngester(
        List.of(records), bookmarks, Duration.ofSeconds(30), sent::addAll, this);
  }

  private static void until(Callable<Boolean> condition) {
    await().atMost(Duration.ofMinutes(1)).until(condition);
  }

  private Key target(String name) {
    return Key.target(null, root.resolve(name).toString());
  }

  private <T> Stream<T> under(Key key, Class<T> type) {
    return sent.stream()
        .filter(record -> record.key().equals(key))
        .map(OutgoingRecord::body)
        .filter(type::isInstance)
        .map(type::cast);
  }

  private <T> List<T> bodies(Key key, Class<T> type) {
    return under(key, Batch.class)
        .flatMap(batch -> batch.getEvents().stream())
        .map(Event::getBody)
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  /** For each of the key's Pace records, whether it released the key. */
  private List<Boolean> paces(Key key) {
    return under(key, Pace.class).map(Pace::getReleased).toList();
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.exists(folder) ? Files.list(folder) : Stream.empty()) {
      return files.toList();
    }
  }
}
