package dev.chunkwatch.revalidator.digests;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.CHUNK_BYTES;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.bytes;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.config;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.flip;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.key;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.page;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.verdict;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.check.RequestHandler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreDigestsTest {
  private static final long ABSENT = 1;

  @TempDir Path store;

  @BeforeEach
  void makeStore() throws IOException {
    RevalidatorFixtures.store(store, 4);
  }

  @Test
  void coverageIsTheBytesOfTheChunksThatMatch() throws Exception {
    Verdict verdict = verdict(store, page("w", write("a/0", 0, 0, 0), write("a/2", 2, 0, 0)));

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.INTACT);
    assertThat(verdict.getBytes()).isEqualTo(4 * CHUNK_BYTES);
    assertThat(verdict.getMatchedBytes()).isEqualTo(2 * CHUNK_BYTES);
    assertThat(verdict.getChecksummedBytes()).isZero();
  }

  @Test
  void aFlippedBitAndAChunkThatIsGoneAreNamedAndPlaced() throws Exception {
    flip(store.resolve("a/1"), 9);
    Files.delete(store.resolve("a/3"));

    Verdict verdict = verdict(store, everyChunk());

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.DAMAGED);
    assertThat(verdict.getMismatched().getNames()).containsExactly("a/1", "a/3");
    assertThat(verdict.getUndecodable()).isNull();
    assertThat(verdict.getMatchedBytes()).isEqualTo(2 * CHUNK_BYTES);
    assertThat(verdict.getFindings())
        .filteredOn(finding -> finding.getKind().equals("content-mismatch"))
        .extracting(Finding::getArray, Finding::getChunk)
        .containsExactly(tuple("a", List.of(1L)), tuple("a", List.of(3L)));
  }

  @Test
  void aChunkCountsOnceHoweverOftenItWasWritten() throws Exception {
    ChunkWrite twice = write("a/0", 0, 0, 0);

    Verdict verdict = verdict(store, page("w", twice, write("a/1", 1, 0, 0), twice));

    assertThat(verdict.getMismatched()).isNull();
    assertThat(verdict.getMatchedBytes()).isEqualTo(2 * CHUNK_BYTES);
  }

  @Test
  void metadataIsComparedToo() throws Exception {
    assertThat(mismatches(page("w", write(".zgroup", 0, 0, 0)))).containsExactly(".zgroup");
  }

  @Test
  void aWriterIsHeldToItsLastWrite() throws Exception {
    assertThat(mismatches(page("w", write("a/0", 9, 0, 0), write("a/0", 0, 0, 0)))).isEmpty();
    assertThat(mismatches(page("w", write("a/0", 0, 0, 0), write("a/0", 9, 0, 0)))).hasSize(1);
    assertThat(mismatches(page("w", write("a/0", 0, 1, 10), write("a/0", 9, 10, 11)))).hasSize(1);
  }

  @Test
  void ofWritersThatRacedAnyMayHaveWon() throws Exception {
    DigestPage winner = page("winner", write("a/0", 0, ABSENT, 10));
    DigestPage loser = page("loser", write("a/0", 8, ABSENT, 11));

    assertThat(mismatches(winner, loser)).isEmpty();
    assertThat(mismatches(loser, winner)).isEmpty();
    assertThat(mismatches(loser, page("other", write("a/0", 9, ABSENT, 12)))).hasSize(1);
  }

  @Test
  void threadsOfOneWriterMayLogTheirRenamesInEitherOrder() throws Exception {
    assertThat(mismatches(page("w", write("a/0", 0, 11, 12), write("a/0", 9, ABSENT, 11))))
        .isEmpty();
  }

  @Test
  void aVersionThatWasReplacedMustNotComeBackWhicheverArrivesFirst() throws Exception {
    DigestPage stale = page("first", write("a/0", 0, ABSENT, 10));
    DigestPage fresh = page("second", write("a/0", 9, 10, 11));

    assertThat(mismatches(stale, fresh)).containsExactly("a/0");
    assertThat(mismatches(fresh, stale)).containsExactly("a/0");
  }

  @Test
  void aVersionThatCameUpTwiceIsNotTakenAsReplaced() throws Exception {
    assertThat(
            mismatches(
                page("a", write("a/0", 7, ABSENT, 10), write("a/0", 0, 11, 10)),
                page("b", write("a/0", 8, 10, 11)),
                page("c", write("a/0", 9, ABSENT, 12))))
        .isEmpty();
  }

  @Test
  void writersThatRacedInPlaceMayLeaveAMixture() throws Exception {
    byte[] mixture = bytes(8);
    System.arraycopy(bytes(9), 0, mixture, 0, 100);
    Files.write(store.resolve("a/0"), mixture);
    DigestPage first = page("first", inPlace(write("a/0", 8, 5, 10)));

    assertThat(mismatches(first, page("racing", inPlace(write("a/0", 9, 6, 11))))).isEmpty();
    assertThat(mismatches(first, page("later", inPlace(write("a/0", 9, 10, 11))))).hasSize(1);
  }

  @Test
  void aChunkThatSomeWriterRemovedMayBeGone() throws Exception {
    Files.delete(store.resolve("a/0"));
    ChunkWrite written = write("a/0", 0, ABSENT, 10);

    assertThat(mismatches(page("w", written, new ChunkRemove("a/0", 0L, 10L)))).isEmpty();
    assertThat(mismatches(page("x", new ChunkRemove("a/0", 0L, 0L)), page("w", written))).isEmpty();
    assertThat(mismatches(page("w", written, new ChunkRemove("a/", 0L, 0L)))).isEmpty();
    assertThat(mismatches(page("w", new ChunkRemove("a/", 0L, 0L), written))).hasSize(1);
    assertThat(mismatches(page("w", written, new ChunkRemove("ab/", 0L, 0L)))).hasSize(1);
  }

  @Test
  void aWriteWithoutADigestMustOnlyBeThere() throws Exception {
    var unseen = new ChunkWrite("a/0", 1L, null, false, 0L, 0L, 0L, null);
    assertThat(mismatches(page("w", write("a/0", 9, 0, 0), unseen))).isEmpty();

    Files.delete(store.resolve("a/0"));
    assertThat(mismatches(page("w", unseen))).containsExactly("a/0");
  }

  @Test
  void anEarlierJobsDigestsCountOnlyWhenTheyMatch() throws Exception {
    var earlier =
        new DigestPage(
            "w",
            "earlier",
            List.of(write("a/0", 0, 0, 0), write("a/1", 9, 0, 0), write("b/0", 9, 0, 0)));
    var anyJob = RevalidatorFixtures.request("id", null, 1L, null);

    Verdict limited = verdict(store, earlier);
    Verdict strict = verdict(new RequestHandler(config(0)), key(store), anyJob, earlier);

    assertThat(limited.getMismatched()).isNull();
    assertThat(limited.getMatchedBytes()).isEqualTo(CHUNK_BYTES);
    assertThat(strict.getMismatched().getNames()).containsExactly("a/1", "b/0");
  }

  @Test
  void aSampleComparesWhatItReadsAndStillMissesNoChunkThatIsGone() throws Exception {
    Files.delete(store.resolve("a/3"));
    var sample = RevalidatorFixtures.request("id", (long) CHUNK_BYTES, 1L, null);

    Verdict verdict = verdict(new RequestHandler(config(0)), key(store), sample, everyChunk());

    assertThat(verdict.getSampled()).isTrue();
    assertThat(verdict.getMatchedBytes()).isEqualTo(verdict.getBytes()).isLessThan(3 * CHUNK_BYTES);
    assertThat(verdict.getMismatched().getNames()).containsExactly("a/3");
  }

  @Test
  void digestsWithAPageMissingAreNotUsedAndTheVerdictSaysSo() throws Exception {
    var twoPages = RevalidatorFixtures.request("id", null, 2L, null);

    Verdict verdict =
        verdict(
            new RequestHandler(config(0)), key(store), twoPages, page("w", write("a/0", 9, 0, 0)));

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(verdict.getFindings().get(0).getDetail()).contains("only 1 of their 2 pages");
  }

  private static DigestPage everyChunk() {
    return page("w", IntStream.range(0, 4).mapToObj(i -> write("a/" + i, i, 0, 0)).toArray());
  }

  private static ChunkWrite inPlace(ChunkWrite write) {
    write.setInPlace(true);
    return write;
  }

  private List<String> mismatches(DigestPage... digests) throws Exception {
    return RevalidatorFixtures.mismatches(store, digests);
  }
}
