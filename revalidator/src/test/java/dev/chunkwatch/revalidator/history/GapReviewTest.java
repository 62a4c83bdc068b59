package dev.chunkwatch.revalidator.history;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.page;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.pages;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.ArrayHistory;
import dev.chunkwatch.avro.CellRun;
import dev.chunkwatch.avro.CellState;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.Creator;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.verdict.ChunkMapBuilder;
import dev.chunkwatch.revalidator.verdict.InventoryBuilder;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** An array of four chunks, of which the last two appear to hold no data. */
class GapReviewTest {
  private static final Creator CREATOR = new Creator("job", "run");

  @Test
  void aGapThatNobodyWroteIsItsCreatorsAndIsOnTheMap() {
    Verdict verdict = review(page("w", write("a/0", 0, 1, 2), filled("a/2")));

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(verdict.getOutcomeBesideGaps()).isEqualTo(Outcome.INTACT);
    assertThat(verdict.getExplanation()).contains("in a, steps 2 to 3");
    assertThat(verdict.getGapCreators()).isEqualTo(Map.of("a", CREATOR));
    assertThat(verdict.getFindingsOmitted()).isZero();
    assertThat(verdict.getMaps().get(0).getRuns())
        .containsExactly(new CellRun(CellState.ABSENT, 2), new CellRun(CellState.GAP, 2));
  }

  @Test
  void thereIsNoGapWhereJobsWroteChunksOrTheFillValue() {
    Verdict verdict = review(page("v", write("a/2", 0, 1, 2)), page("w", filled("a/3")));

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.INTACT);
    assertThat(verdict.getFindings()).isEmpty();
  }

  @Test
  void theChunksOfARemovedArrayDoNotCount() {
    Verdict verdict = review(page("w", filled("a/2"), filled("a/3"), filled("a/")));

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
  }

  @Test
  void aGapIsNobodysIfOnlyOtherJobsWroteToTheTemplate() {
    Verdict verdict = review(new DigestPage("w", "region", List.of(write("a/0", 0, 1, 2))));

    assertThat(verdict.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(verdict.getGapCreators()).isEmpty();
  }

  @Test
  void writingAShardDoesNotWriteTheInnerChunksThatItLacks() {
    DigestPage shards = page("w", write("a/0", 0, 1, 2), write("a/2", 0, 1, 2), filled("a/3"));

    Verdict holeInGap = review(List.of(hole(2)), shards);

    assertThat(holeInGap.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(holeInGap.getGapCreators()).isEqualTo(Map.of("a", CREATOR));
    assertThat(review(List.of(hole(0)), shards).getOutcome()).isEqualTo(Outcome.INTACT);
  }

  private static Finding hole(long at) {
    return Finding.of(
            FindingKind.ABSENT_CHUNKS,
            dev.chunkwatch.formats.check.Outcome.INTACT,
            "absent in " + Finding.THIS_SHARD)
        .inArray("a")
        .covering(List.of(new Finding.Range(at, at + 1)));
  }

  private static ChunkRemove filled(String key) {
    return new ChunkRemove(key, 1L, 1L);
  }

  private static Verdict review(DigestPage... digests) {
    return review(List.of(), digests);
  }

  private static Verdict review(List<Finding> others, DigestPage... digests) {
    var writes = new WatchedWrites(new ArrayHistory(CREATOR, Map.of(), Map.of()));
    var maps = new ChunkMapBuilder();
    var gaps = new GapReview(writes);
    List<Finding.Range> box = List.of(new Finding.Range(2, 4));
    var gap =
        new Finding(
            FindingKind.GAP,
            dev.chunkwatch.formats.check.Outcome.INTACT,
            "a",
            null,
            box,
            "steps 2 to 3 are absent");
    writes.grid("a", List.of(4L));
    maps.grid("a", List.of(4L));
    maps.listed("a");
    others.forEach(gaps::found);
    gaps.locate(box);
    gaps.found(gap);
    Verdict verdict = VerdictConverter.toVerdict("id", VerifyReport.of("/s.zarr", gap));
    try (DigestPages pages = pages(digests)) {
      gaps.fill(verdict, pages, maps, new InventoryBuilder());
    }
    maps.fill(verdict);
    return verdict;
  }
}
