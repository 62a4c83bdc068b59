package dev.chunkwatch.revalidator.history;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.flip;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.page;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.store;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.verdict;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CodecReviewTest {
  @Test
  void chunksOfAnUnknownCodecPassOnlyIfAllMatchTheirDigests(@TempDir Path folder) throws Exception {
    Path store = store(folder.resolve("s.zarr"), 2);
    Path metadata = store.resolve("a/.zarray");
    Files.writeString(
        metadata,
        Files.readString(metadata)
            .replace("\"compressor\": null", "\"compressor\": {\"id\": \"own\"}"));
    DigestPage first = page("v", write("a/0", 0, 1, 2));
    DigestPage second = page("w", write("a/1", 1, 1, 3));

    assertThat(verdict(store).getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(verdict(store, first).getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(verdict(store, first, second).getOutcome()).isEqualTo(Outcome.INTACT);
    flip(store.resolve("a/1"), 9);
    assertThat(verdict(store, first, second).getOutcome()).isEqualTo(Outcome.DAMAGED);
  }
}
