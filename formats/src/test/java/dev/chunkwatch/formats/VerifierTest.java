package dev.chunkwatch.formats;

import static dev.chunkwatch.formats.Stores.findings;
import static dev.chunkwatch.formats.Stores.verify;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.workers.ResourceBudget;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerifierTest {
  private static final ResourceLimits ONE_THREAD = new ResourceLimits(1, 16 << 20);

  @TempDir Path temp;

  @ParameterizedTest
  @ValueSource(
      strings = {"dataset-v3", "arrays/zarr3-sharded", "arrays/zarr3-sharded-start", "scalar-v2"})
  void aListenerGetsEachStoredFileWithItsDigest(String name) throws Exception {
    Path store = Stores.get(name);
    Recorder recorder = new Recorder();

    verify(store, VerifyOptions.DEFAULT.withListener(recorder));

    Map<String, Integer> expected = new HashMap<>();
    try (Stream<Path> files = Files.walk(store)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        CRC32C digest = new CRC32C();
        digest.update(Files.readAllBytes(file));
        expected.put(store.relativize(file).toString(), (int) digest.getValue());
      }
    }
    assertThat(recorder.digests).isEqualTo(expected);
  }

  @Test
  void aListenersFindingIsPlacedAtItsChunkAndItsMatchesVouch() throws Exception {
    ChunkListener listener =
        (chunk, crc32c, findings) -> {
          if (chunk.key().equals("1")) {
            findings.accept(
                Finding.of(FindingKind.CONTENT_MISMATCH, Outcome.DAMAGED, "it differs"));
          }
          return !chunk.key().equals("1");
        };

    VerifyReport report =
        verify(Stores.plainArray(temp, 3, 10), VerifyOptions.DEFAULT.withListener(listener));

    assertThat(findings(report)).containsExactly("content-mismatch [1] [10:20]");
    assertThat(report.bytesVouched()).isEqualTo(20);
  }

  @Test
  void whatAListenerThrowsReachesTheCaller() throws Exception {
    Path store = Stores.plainArray(temp, 3000, 1);
    ChunkListener failing =
        (chunk, crc32c, findings) -> {
          throw new IllegalStateException("no room");
        };

    assertThatThrownBy(() -> verify(store, VerifyOptions.DEFAULT.withListener(failing)))
        .hasMessage("no room");
  }

  @Test
  void aQuickCheckReadsNoChunkSaysSoAndStillSeesAnEmptyOne() throws Exception {
    Path store = Stores.plainArray(temp, 4, 100);
    VerifyOptions quick = VerifyOptions.DEFAULT.withDepth(Depth.QUICK);
    VerifyReport healthy = verify(store, quick);
    Stores.resize(store.resolve("2"), 0);

    assertThat(healthy.outcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(healthy.bytesChecked()).isZero();
    assertThat(findings(verify(store, quick)))
        .containsExactly("empty-chunk [2] [200:300]", "structure-only");
  }

  @Test
  void aSampleIsSpreadOverTheTargetAndNeverIntact() throws Exception {
    Path store = Stores.plainArray(temp, 100, 128);
    Recorder recorder = new Recorder();

    VerifyReport report =
        verify(
            store,
            VerifyOptions.DEFAULT.withDepth(new Depth.Sample(25 * 128)).withListener(recorder));

    assertThat(findings(report)).containsExactly("sampled");
    assertThat(report)
        .extracting(VerifyReport::outcome, VerifyReport::sampled, VerifyReport::chunks)
        .containsExactly(Outcome.UNVERIFIED, true, 25L);
    assertThat(recorder.digests).containsKeys("0", "48", "96");
    assertThat(recorder.unread).isEqualTo(75);
    assertThat(
            verify(store, VerifyOptions.DEFAULT.withDepth(new Depth.Sample(128, 12_800))).outcome())
        .isEqualTo(Outcome.INTACT);
  }

  @Test
  void aReportIsBoundedButEveryFindingIsStreamed() throws Exception {
    Path store = Stores.plainArray(temp, 700, 1);
    Stores.array(store, "[1400]", "[2]", "null");
    List<Finding> all = new ArrayList<>();

    VerifyReport report = verify(store, VerifyOptions.DEFAULT.withOnFinding(all::add));

    assertThat(all)
        .map(found -> found.chunk().get(0))
        .isEqualTo(LongStream.range(0, 700).boxed().toList());
    assertThat(report.findings()).hasSize(500);
    assertThat(report.findingsLeftOut()).isEqualTo(200);
  }

  @Test
  void aChunkThatIsMendedBeforeItsSecondReadIsTransient() throws Exception {
    Path store = Stores.copy("arrays/zarr2-zlib", temp);
    byte[] whole = Files.readAllBytes(store.resolve("1.0"));
    Stores.resize(store.resolve("1.0"), 7);
    VerifyOptions mending =
        VerifyOptions.DEFAULT.withOnRead(
            onReadOf(7, () -> Files.write(store.resolve("1.0"), whole)));

    VerifyReport report = verify(store, mending);

    assertThat(report.outcome()).isEqualTo(Outcome.INTACT);
    assertThat(findings(report)).containsExactly("transient [1, 0] [4:8, 0:6]");
  }

  @Test
  void aChunkThatVanishesMidwayIsUnverified() throws Exception {
    Path store = Stores.plainArray(temp, 3, 7);

    VerifyReport report =
        verify(
            store,
            VerifyOptions.DEFAULT.withOnRead(
                onReadOf(7, () -> Files.deleteIfExists(store.resolve("2")))));

    assertThat(report.outcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(findings(report)).containsExactly("changed [2] [14:21]");
  }

  @Test
  void aFileThatShrinksMidwayIsUnverified() throws Exception {
    Path file = Stores.copy("wide.nc", temp);

    VerifyReport report =
        verify(
            file,
            VerifyOptions.DEFAULT.withOnRead(onReadOf(40_000, () -> Stores.resize(file, 50_000))));

    assertThat(report.outcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(findings(report)).hasSize(5).allMatch(found -> found.startsWith("changed"));
  }

  @Test
  void nothingOutsideTheRootsIsReadWhereverALinkLeads() throws Exception {
    Path outside = Stores.plainArray(temp.resolve("outside"), 2, 7);
    Path root = Files.createDirectory(temp.resolve("root"));
    Path group = Files.createDirectory(root.resolve("group"));
    Files.writeString(group.resolve(".zgroup"), "{\"zarr_format\": 2}");
    Files.createSymbolicLink(group.resolve("linked"), outside);
    Files.createSymbolicLink(
        Stores.array(group.resolve("own"), "[7]", "[7]", "null").resolve("0"),
        outside.resolve("0"));
    VerifyOptions confined = VerifyOptions.DEFAULT.withRoots(List.of(root));

    VerifyReport report = verify(group, confined);

    assertThat(findings(report)).containsExactly("unreadable linked", "unreadable own [0] [0:7]");
    assertThat(report.bytesChecked()).isZero();
    assertThat(findings(verify(group.resolve("linked"), confined))).containsExactly("unreadable");
    assertThat(verify(group).bytesChecked()).isEqualTo(21);
  }

  @Test
  @Timeout(60)
  void aLongCheckHoldsUpNoShortOneAndEndsWhenInterrupted() throws Exception {
    Path huge = Stores.array(temp.resolve("huge"), "[1099511627776]", "[1099511627776]", "null");
    Stores.resize(huge.resolve("0"), 1L << 40);
    Verifier verifier = new Verifier(ONE_THREAD);
    AtomicLong read = new AtomicLong();
    VerifyOptions paced =
        VerifyOptions.DEFAULT.withOnRead(
            bytes -> {
              read.addAndGet(bytes);
              ResourceBudget.sleep(2_000_000);
            });
    var slow = new FutureTask<>(() -> verifier.verify(huge, paced));
    Thread thread = new Thread(slow);
    thread.start();
    await().until(() -> read.get() > 1_000_000);
    Path small = Stores.plainArray(temp.resolve("small"), 5, 10);

    assertThat(verifier.verify(small, VerifyOptions.DEFAULT).outcome()).isEqualTo(Outcome.INTACT);

    thread.interrupt();
    assertThatThrownBy(slow::get).hasCauseInstanceOf(InterruptedException.class);
    assertThat(verifier.verify(small, VerifyOptions.DEFAULT).outcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void namedKeysAreToldApart() throws Exception {
    Path store = Stores.copy("dataset-v3", temp);
    Stores.resize(store.resolve("time/c/1"), 5);
    Files.delete(store.resolve("time/c/2"));
    Stores.resize(store.resolve("x/zarr.json"), 5);
    Map<String, KeyReport.State> expected = new LinkedHashMap<>();
    expected.put("time/c/0", KeyReport.State.DECODES);
    expected.put("temperature/c/2/1", KeyReport.State.DECODES);
    expected.put("time/zarr.json", KeyReport.State.DECODES);
    expected.put("time/c/1", KeyReport.State.DAMAGED);
    expected.put("x/zarr.json", KeyReport.State.DAMAGED);
    expected.put("time/c/2", KeyReport.State.ABSENT);
    expected.put("nothing/0", KeyReport.State.ABSENT);
    expected.put("x/c/0", KeyReport.State.UNCHECKED);
    expected.put("../dataset-v3/time/c/0", KeyReport.State.UNCHECKED);

    List<KeyReport> reports =
        new Verifier(ONE_THREAD).verifyKeys(store, expected.keySet(), VerifyOptions.DEFAULT);

    assertThat(reports)
        .map(report -> Map.entry(report.key(), report.state()))
        .containsExactlyElementsOf(expected.entrySet());
  }

  @Test
  void foldersAreSearchedByContentAndEachOnlyOnce() throws Exception {
    Path deep = Files.createDirectories(temp.resolve("a/b"));
    Path store = Stores.copy("dataset-v2", deep);
    Path unnamed = Files.copy(Stores.get("wide.nc"), deep.resolve("output.dat"));
    Path zip = Stores.copy("store.zip", temp);
    Path empty = Files.createFile(temp.resolve("row_007.nc"));
    Files.createFile(temp.resolve("job.err"));
    Files.writeString(temp.resolve("notes.txt"), "zarr.json");
    Files.createSymbolicLink(deep.resolve("loop"), temp);
    Command.of("mkfifo", temp.resolve("pipe.h5")).output();

    assertThat(TargetSearch.under(temp)).containsExactly(store, unnamed, empty, zip);
  }

  private interface Change {
    void make() throws IOException;
  }

  /** Changes a target in the middle of its check, after each read of this size. */
  private static LongConsumer onReadOf(long size, Change change) {
    return bytes -> {
      try {
        if (bytes == size) {
          change.make();
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private static final class Recorder implements ChunkListener {
    final Map<String, Integer> digests = new HashMap<>();
    int unread;

    @Override
    public boolean stored(Chunk chunk, int crc32c, Consumer<Finding> findings) {
      assertThat(digests.put(chunk.key(), crc32c)).isNull();
      return false;
    }

    @Override
    public void unread(Chunk chunk) {
      unread++;
    }

    @Override
    public void document(String key, long length, int crc32c, Consumer<Finding> findings) {
      assertThat(digests.put(key, crc32c)).isNull();
    }
  }
}
