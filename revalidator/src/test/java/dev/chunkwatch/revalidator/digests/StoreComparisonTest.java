package dev.chunkwatch.revalidator.digests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.access.TargetReader;
import dev.chunkwatch.revalidator.verdict.ChunkNameList;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreComparisonTest {
  private static final int KEYS = 400_000;
  private static final int PAGE = 10_000;

  @TempDir Path store;

  /** Each further pass would report its own share of the keys, out of the log's order. */
  @Test
  void keysThatHoldTheirOnlyWriteLeaveTheOthersToASinglePass() throws Exception {
    var bytes =
        new TargetReader(
            new Verifier(ResourceLimits.ofThisMachine()),
            VerifyOptions.DEFAULT,
            new LocalStorage(List.of(Path.of("/"))),
            store);
    ChunkNameList mismatched = new ChunkNameList();
    List<String> gone = new ArrayList<>();
    try (DigestPages pages = new DigestPages(new DigestPageStore())) {
      for (int first = 0; first < KEYS; first += PAGE) {
        Object[] writes =
            IntStream.range(first, first + PAGE)
                .mapToObj(i -> new ChunkWrite("k" + i, 1L, i, false, 0L, 0L, 0L, null))
                .toArray();
        pages.add(RevalidatorFixtures.page("w", writes));
      }
      var comparison =
          new StoreComparison(
              pages,
              bytes,
              new DifferenceClassifier(null, null, RevalidatorFixtures.snapshot(bytes.target())),
              mismatched);
      for (int i = 0; i < KEYS; i++) {
        if (i % PAGE == 0) {
          gone.add("k" + i);
        } else {
          comparison.document("k" + i, 1, i);
        }
      }

      assertThat(comparison.finish(true, finding -> {})).isZero();
    }

    assertThat(mismatched.toRecord().getNames()).containsExactlyElementsOf(gone);
  }
}
