package dev.chunkwatch.revalidator.digests;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.crc;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.flip;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.page;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.verdict;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.access.TargetReader;
import dev.chunkwatch.revalidator.check.TargetCheck;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileDigestsTest {
  private static final int CHUNK = 4000;
  private static byte[] original;

  /** Where the four chunks of "grid" begin, and then the contiguous "plain", which is as large. */
  private static long[] at;

  private Path file;

  @BeforeAll
  static void writeWithH5py(@TempDir Path folder) throws IOException {
    String program =
        """
        import h5py, numpy
        data = numpy.random.default_rng(1).random((2, 1000))
        with h5py.File("made.h5", "w") as f:
            grid = f.create_dataset("grid", data=data, chunks=(1, 500))
            places = [grid.id.get_chunk_info(i).byte_offset for i in range(4)]
            print(*places, f.create_dataset("plain", data=-data).id.get_offset())
        """;
    String places = Python.CURRENT.command("-c", program).in(folder).output().strip();
    at = Arrays.stream(places.split(" ")).mapToLong(Long::parseLong).toArray();
    original = Files.readAllBytes(folder.resolve("made.h5"));
  }

  @BeforeEach
  void copy(@TempDir Path folder) throws IOException {
    file = Files.write(folder.resolve("copy.h5"), original);
  }

  @Test
  void writesThatMakeUpChunksAreComparedWithoutReadingThemAgain() throws Exception {
    DigestPage digests =
        page(
            "w", chunk(0), chunk(1), chunk(2), chunk(3), wrote(at[4], 1), wrote(at[4] + 1, 15_999));
    AtomicLong without = new AtomicLong();
    AtomicLong with = new AtomicLong();

    check(without, 1 << 20);
    Verdict verdict = check(with, 1 << 20, digests);

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.INTACT);
    assertThat(verdict.getMatchedBytes()).isEqualTo(verdict.getBytes()).isEqualTo(8 * CHUNK);
    assertThat(with).hasValue(without.get());
  }

  @Test
  void aFlippedBitIsNamedByItsChunk() throws Exception {
    flip(file, at[2] + 5);
    flip(file, at[4] + 5);

    Verdict verdict =
        verdict(file, page("w", chunk(1), chunk(2), wrote(at[4], 100), wrote(at[4] + 100, 50)));

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.DAMAGED);
    assertThat(verdict.getMismatched().getNames()).containsExactlyInAnyOrder("grid/1.0", "plain");
    assertThat(verdict.getMatchedBytes()).isEqualTo(CHUNK + 50);
  }

  @Test
  void aWriteThatIsNotWithinOneChunkIsNamedByItsBytes() throws Exception {
    DigestPage digests = page("w", wrote(0, original.length));
    assertThat(verdict(file, digests).getMatchedBytes()).isEqualTo(8 * CHUNK);

    flip(file, at[3]);
    assertThat(mismatches(digests)).containsExactly("bytes 0-" + original.length);
    assertThat(mismatches(page("w", stale(0, 96)))).containsExactly("bytes 0-96");
  }

  @Test
  void aWritePastTheEndOfTheFileIsGone() throws Exception {
    assertThat(mismatches(page("w", stale(original.length, 10)))).hasSize(1);
  }

  @Test
  void aLaterChangeOfTheSameWriterReplacesWhatItTouches() throws Exception {
    RangeWrite old = stale(at[0], CHUNK);

    assertThat(mismatches(page("w", chunk(0), old))).containsExactly("grid/0.0");
    assertThat(mismatches(page("w", old), page("w", chunk(0)))).isEmpty();
    assertThat(mismatches(page("w", old, new RangeWrite(at[0] + 9, 1L, null, false)))).isEmpty();
    assertThat(mismatches(page("w", old, new Resize(at[0] + 9)))).isEmpty();
    assertThat(mismatches(page("w", old, new Resize(at[0] + CHUNK)))).hasSize(1);
    assertThat(verdict(file, page("w", chunk(0), wrote(at[0] + 9, 7))).getMatchedBytes())
        .isEqualTo(7);
  }

  @Test
  void whereWritersOverlapAMatchCountsAndADifferenceDoesNot() throws Exception {
    Verdict verdict =
        verdict(
            file,
            page("a", chunk(0), stale(at[1], CHUNK)),
            page("b", stale(at[0], CHUNK), stale(at[2], CHUNK)),
            page("c", chunk(0), new RangeWrite(at[1] + 9, 1L, null, false)));

    assertThat(verdict.getMismatched().getNames()).containsExactly("grid/1.0");
    assertThat(verdict.getMatchedBytes()).isEqualTo(CHUNK);
  }

  @Test
  void anotherWritersResizeExcusesOnlyWhatACutWouldLeave() throws Exception {
    DigestPage cutter = page("b", new Resize(at[0]));

    assertThat(mismatches(page("a", stale(original.length, 10)), cutter)).isEmpty();
    assertThat(mismatches(page("a", stale(at[1], CHUNK)), cutter)).containsExactly("grid/0.1");
  }

  @Test
  void anEarlierJobsDigestsCountOnlyWhenTheyMatch() throws Exception {
    Verdict verdict =
        verdict(file, new DigestPage("w", "earlier", List.of(chunk(0), stale(at[1], CHUNK))));

    assertThat(verdict.getMismatched()).isNull();
    assertThat(verdict.getMatchedBytes()).isEqualTo(CHUNK);
  }

  @Test
  void digestsThatOutgrowTheirMemoryCoverTheStartOfTheFileAndSaySo() throws Exception {
    DigestPage digests = page("w", chunk(0), chunk(1), chunk(2), chunk(3));

    Verdict verdict = check(new AtomicLong(), 3 * WrittenRanges.BYTES_PER_SPAN, digests);

    assertThat(verdict.getMatchedBytes()).isBetween((long) CHUNK, 3L * CHUNK);
    assertThat(verdict.getFindings().get(0).getKind()).isEqualTo("digests-not-compared");
  }

  @Test
  void noInterleavingOfWritersIsAMismatchAndADigestThatMustHoldNoticesAFlip() throws Exception {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      byte[] content = new byte[0];
      List<List<Object>> logs = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
      for (int step = 0; step < 30; step++) {
        List<Object> log = logs.get(random.nextInt(1 + seed % 3));
        int start = random.nextInt(900);
        int end = start + 1 + random.nextInt(60);
        boolean resize = random.nextInt(15) == 0;
        content = Arrays.copyOf(content, resize ? end : Math.max(end, content.length));
        for (int i = start; !resize && i < end; i++) {
          content[i] = (byte) random.nextInt();
        }
        Integer digest = resize || random.nextInt(8) == 0 ? null : crc(content, start, end);
        long length = (long) end - start;
        log.add(
            resize ? new Resize((long) end) : new RangeWrite((long) start, length, digest, false));
      }
      logs.get(0)
          .add(new RangeWrite(1000L, 8L, crc(new byte[] {1, 0, 0, 0, 0, 0, 0, 1}, 0, 8), false));
      content = Arrays.copyOf(content, 1008);
      content[1000] = 1;
      content[1007] = 1;
      Files.write(file, content);
      DigestPage[] digests = new DigestPage[3];
      Arrays.setAll(digests, i -> page("writer" + i, logs.get(i).toArray()));

      assertThat(mismatches(digests)).as("seed %d", seed).isEmpty();
      flip(file, 1003);
      assertThat(mismatches(digests)).as("seed %d", seed).containsExactly("bytes 1000-1008");
    }
  }

  private Verdict check(AtomicLong bytesRead, long memory, DigestPage... digests) throws Exception {
    VerifyOptions options = VerifyOptions.DEFAULT.withOnRead(bytesRead::addAndGet);
    var target =
        new TargetReader(
            new Verifier(ResourceLimits.ofThisMachine()),
            options,
            new LocalStorage(options.roots()),
            file);
    var request = RevalidatorFixtures.request("id", null, (long) digests.length, null);
    try (DigestPages pages = RevalidatorFixtures.pages(digests);
        TargetCheck check = new TargetCheck(target, RevalidatorFixtures.snapshot(file), request)) {
      check.compareWith(pages, memory);
      return check.run();
    }
  }

  private static RangeWrite chunk(int index) {
    return wrote(at[index], CHUNK);
  }

  private static RangeWrite wrote(long offset, long length) {
    return new RangeWrite(offset, length, crc(original, offset, offset + length), false);
  }

  /** A write of other bytes than the file holds. */
  private static RangeWrite stale(long offset, long length) {
    return new RangeWrite(offset, length, 12345, false);
  }

  private List<String> mismatches(DigestPage... digests) throws Exception {
    return RevalidatorFixtures.mismatches(file, digests);
  }
}
