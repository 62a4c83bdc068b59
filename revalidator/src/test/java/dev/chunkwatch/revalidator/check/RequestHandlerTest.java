package dev.chunkwatch.revalidator.check;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.CHUNK_BYTES;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.config;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.key;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.store;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.verdict;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.access.TargetReader;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RequestHandlerTest {
  private static final RevalidationRequest WHOLE =
      RevalidatorFixtures.request("id", null, 0L, null);

  private final RequestHandler handler = new RequestHandler(config(0));
  @TempDir Path folder;

  @Test
  void namesWhatDoesNotDecodeByKeyAndWhatIsAbsentByRegion() throws Exception {
    Path store = store(folder, 4);
    Files.write(store.resolve("a/0"), new byte[7]);
    Files.delete(store.resolve("a/2"));
    Files.delete(store.resolve("a/3"));

    Verdict verdict = verdict(store);

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.DAMAGED);
    assertThat(verdict.getFormat()).isEqualTo("zarr2");
    assertThat(verdict.getUndecodable().getNames()).containsExactly("a/0");
    assertThat(verdict.getAbsent().getNames()).containsExactly("a[8192:16384]");
    assertThat(verdict.getRecovered()).isNull();
    assertThat(verdict.getChanged()).isFalse();
  }

  @Test
  void aChunkThatDecodesOnTheSecondReadIsRecovered() throws Exception {
    String program =
        """
        import zarr
        zarr.create_array(".", data=__import__("numpy").arange(999), compressors=zarr.codecs.GzipCodec())
        """;
    Python.CURRENT.command("-c", program).in(folder).output();
    Path chunk = folder.resolve("c/0");
    byte[] whole = Files.readAllBytes(chunk);
    Files.write(chunk, new byte[77]);
    VerifyOptions mendedOnceRead =
        VerifyOptions.DEFAULT.withOnRead(
            bytes -> {
              try {
                if (bytes == 77) {
                  Files.write(chunk, whole);
                }
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
    var target =
        new TargetReader(
            verifier(), mendedOnceRead, new LocalStorage(VerifyOptions.DEFAULT.roots()), folder);

    try (TargetCheck check =
        new TargetCheck(target, RevalidatorFixtures.snapshot(target.target()), WHOLE)) {
      Verdict verdict = check.run();

      assertThat(verdict.getOutcome()).isEqualTo(Outcome.INTACT);
      assertThat(verdict.getRecovered().getNames()).containsExactly("c/0");
      assertThat(verdict.getUndecodable()).isNull();
    }
  }

  @Test
  void aVerdictConvertsBackToTheReportThatVerifyPrints() throws Exception {
    Path store = store(folder, 3);
    Files.write(store.resolve("a/1"), new byte[7]);
    VerifyReport report = verifier().verify(store, VerifyOptions.DEFAULT);

    byte[] sent = AvroCodec.EVENTS.encode(new Envelope(VerdictConverter.toVerdict("id", report)));

    assertThat(VerdictConverter.toReport((Verdict) AvroCodec.EVENTS.decode(sent).getBody()))
        .isEqualTo(report);
  }

  @Test
  void aVerdictWithThousandsOfLongFindingsStaysSmallAndCountsThemAll() throws Exception {
    Path deep = folder;
    for (int i = 0; i < 4; i++) {
      Files.writeString(deep.resolve(".zgroup"), "{\"zarr_format\": 2}");
      deep = Files.createDirectory(deep.resolve("n".repeat(240)));
    }
    store(deep, 2000);
    for (int i = 0; i < 2000; i++) {
      Files.write(deep.resolve("a/" + i), new byte[1]);
    }

    Verdict verdict = verdict(folder);

    assertThat(AvroCodec.EVENTS.encode(new Envelope(verdict))).hasSizeLessThan(200_000);
    assertThat(verdict.getUndecodable().getCount()).isEqualTo(2000);
    assertThat(verdict.getFindings().size() + verdict.getFindingsOmitted()).isEqualTo(2000);
  }

  @Test
  void aTargetOnAnotherHostsDiskIsUnverifiedEvenIfThePathExistsHere() throws Exception {
    String path = store(folder, 1).toString();

    Verdict there = verdict(handler, Key.target("there", path), WHOLE);
    Verdict here = verdict(handler, Key.target("here", path), WHOLE);

    assertThat(there.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(there.getExplanation()).contains("local disk of there");
    assertThat(here.getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void nothingAtThePathIsMissing() throws Exception {
    Verdict verdict = verdict(folder.resolve("gone.h5"));

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(verdict.getMissing()).isTrue();
  }

  @Test
  void nothingOutsideTheRootsIsReadThroughAnyLinkOrEvenSaidToBeMissing() throws Exception {
    Path outside = store(folder.resolve("outside"), 1);
    Path inside = store(folder.resolve("root/inside"), 1);
    Path link = Files.createSymbolicLink(folder.resolve("root/link"), outside);
    RequestHandler confined = new RequestHandler(config(0, folder.resolve("root")));
    assertThat(verdict(confined, key(inside), WHOLE).getOutcome()).isEqualTo(Outcome.INTACT);

    for (Path path : new Path[] {outside, link, link.resolve("none"), inside.resolve("../../x")}) {
      Verdict verdict = verdict(confined, key(path), WHOLE);
      assertThat(verdict.getFindings()).extracting(Finding::getKind).containsOnly("outside-roots");
      assertThat(verdict.getMissing()).isFalse();
    }
    Files.delete(inside.resolve("a/0"));
    Files.createSymbolicLink(inside.resolve("a/0"), outside.resolve("a/0"));
    assertThat(verdict(confined, key(inside), WHOLE).getBytes()).isZero();
  }

  @Test
  void readingTakesAtLeastAsLongAsTheRateDemands() throws Exception {
    Path store = store(folder, 20);
    long start = System.nanoTime();

    verdict(new RequestHandler(config(40 * CHUNK_BYTES)), key(store), WHOLE);

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(450));
  }

  @Test
  void aChunkThatIsRewrittenInPlaceDuringTheCheckMakesItChanged() throws Exception {
    Path store = store(folder, 20);
    RequestHandler slow = new RequestHandler(config(20 * CHUNK_BYTES));
    var check = new FutureTask<>(() -> verdict(slow, key(store), WHOLE));
    new Thread(check).start();

    await()
        .pollInterval(Duration.ofMillis(10))
        .until(
            () ->
                Files.write(store.resolve("a/7"), RevalidatorFixtures.bytes(0)) != null
                    && check.isDone());

    assertThat(check.get().getChanged()).isTrue();
  }

  @Test
  void oneKeyOfAStoreIsAnsweredOnItsOwn() throws Exception {
    Path store = store(folder, 3);
    Files.write(store.resolve("a/1"), new byte[7]);
    Files.delete(store.resolve("a/2"));

    assertThat(chunk(store, "a/0")).isEqualTo(Outcome.INTACT);
    assertThat(chunk(store, "a/1")).isEqualTo(Outcome.DAMAGED);
    assertThat(chunk(store, "a/2")).isEqualTo(Outcome.INTACT);
    assertThat(chunk(store, "")).isEqualTo(Outcome.DAMAGED);
    assertThat(chunk(store.resolve("gone"), "a/0")).isEqualTo(Outcome.UNVERIFIED);
  }

  @Test
  void theShapeOfAShardIsToldWholeEvenAtTheEdgeAndWhenItIsAbsent() throws Exception {
    String program =
        "import zarr; zarr.create_array('.', name='g/t', shape=(5, 9), dtype='f4',"
            + " chunks=(2, 3), shards=(4, 6))";
    Python.CURRENT.command("-c", program).in(folder).output();

    assertThat(handler.chunk(key(folder), new ChunkRequest("g/t/c/1/1")).getShape())
        .containsExactly(4L, 6L);
    assertThat(handler.chunk(key(folder), new ChunkRequest("g/zarr.json")).getShape()).isEmpty();
  }

  @Test
  void oneDatasetOfAnHdf5FileIsAnsweredOnItsOwn() throws Exception {
    String program =
        """
        import h5py
        with h5py.File("f.h5", "w") as f:
            for name in "a", "g/bad", "z":
                f.create_dataset(name, data=range(99), chunks=(33,), compression="gzip")
            f["g/bad"].id.write_direct_chunk((33,), b"no zlib stream")
            f.create_dataset("unwritten", (4, 6), "f4", chunks=(2, 6))
        """;
    Python.CURRENT.command("-c", program).in(folder).output();
    Path file = folder.resolve("f.h5");

    assertThat(chunk(file, "/a")).isEqualTo(Outcome.INTACT);
    assertThat(chunk(file, "z")).isEqualTo(Outcome.INTACT);
    assertThat(chunk(file, "/g/bad")).isEqualTo(Outcome.DAMAGED);
    assertThat(chunk(file, "")).isEqualTo(Outcome.DAMAGED);
    assertThat(chunk(file, "unknown")).isEqualTo(Outcome.UNVERIFIED);
    assertThat(verdict(file).getUndecodable().getNames()).containsExactly("g/bad/1");
    assertThat(verdict(file).getAbsent().getNames()).containsExactly("unwritten[0:4, 0:6]");
  }

  private static Verifier verifier() {
    return new Verifier(ResourceLimits.ofThisMachine());
  }

  private Outcome chunk(Path target, String name) throws InterruptedException {
    return handler.chunk(key(target), new ChunkRequest(name)).getOutcome();
  }
}
