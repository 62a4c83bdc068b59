package dev.chunkwatch.revalidator.verdict;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.page;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.verdict;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.write;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.ChunkMap;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChunkMapBuilderTest {
  @TempDir Path folder;

  @Test
  void aStoreShowsWhichChunksAreAbsentCutChangedOrGone() throws Exception {
    Path store = RevalidatorFixtures.store(folder, 8);
    Files.delete(store.resolve("a/1"));
    Files.write(store.resolve("a/3"), new byte[5]);
    RevalidatorFixtures.flip(store.resolve("a/5"), 9);
    Files.delete(store.resolve("a/7"));

    Verdict verdict = verdict(store, page("w", write("a/5", 5, 1, 10), write("a/7", 7, 1, 11)));

    assertThat(verdict.getMaps()).map(ChunkMapBuilderTest::letters).containsExactly("GAGDGDGD");
  }

  @Test
  void aSampleCallsGoodOnlyWhatItRead() throws Exception {
    var request = RevalidatorFixtures.request("id", 5L * RevalidatorFixtures.CHUNK_BYTES, 0L, null);
    RequestHandler handler = new RequestHandler(RevalidatorFixtures.config(0));

    Verdict verdict =
        verdict(handler, RevalidatorFixtures.key(RevalidatorFixtures.store(folder, 40)), request);

    String cells = letters(verdict.getMaps().get(0));
    assertThat(verdict.getChunks()).isBetween(1L, 39L);
    assertThat(cells).matches("[GU]{40}");
    assertThat(cells.replace("U", "")).hasSize((int) verdict.getChunks());
  }

  @Test
  void chunksOfAnUnknownCodecAreNotGood() throws Exception {
    Path document = RevalidatorFixtures.store(folder, 3).resolve("a/.zarray");
    Files.writeString(
        document,
        Files.readString(document)
            .replace("\"compressor\": null", "\"compressor\": {\"id\": \"novel\"}"));

    assertThat(letters(verdict(folder).getMaps().get(0))).isEqualTo("UUU");
  }

  @Test
  void anHdf5FileIsMappedInCOrderWithItsWorstDatasetFirst() throws Exception {
    String program =
        """
        import h5py
        with h5py.File("made.h5", "w", libver="latest") as f:
            f.create_dataset("large", data=range(100), chunks=(10,))
            f["whole"] = range(10)
            grid = f.create_dataset(
                "grid", (2, 3), "f8", chunks=(1, 1), maxshape=(2, None), compression="gzip")
            grid[0, :2] = grid[1, 2] = 1
            grid.id.write_direct_chunk((1, 0), b"no gzip")
        """;
    Python.CURRENT.command("-c", program).in(folder).output();

    List<ChunkMap> maps = verdict(folder.resolve("made.h5")).getMaps();

    assertThat(maps).map(ChunkMap::getArray).containsExactly("grid", "large");
    assertThat(maps.get(0).getGrid()).containsExactly(2L, 3L);
    assertThat(maps).map(ChunkMapBuilderTest::letters).containsExactly("GGADAG", "GGGGGGGGGG");
  }

  @Test
  void oneBadChunkAndOneAbsentInAMillionStayVisible() {
    ChunkMapBuilder maps = new ChunkMapBuilder();
    maps.grid("a", List.of(1000L, 1000L));
    for (long index = 0; index < 999_999; index++) {
      maps.read(new Chunk("a", List.of(index / 1000, index % 1000), List.of(), null, 0, 1));
    }
    maps.found(damage("a", 500L, 0L));
    maps.listed("a");

    ChunkMap map = filled(maps).getMaps().get(0);

    assertThat(map.getChunksPerCell()).isEqualTo(489);
    assertThat(letters(map)).isEqualTo("G".repeat(1022) + "D" + "G".repeat(1021) + "A");
  }

  @Test
  void chunksBehindALostIndexAreNotCalledAbsent() {
    ChunkMapBuilder maps = new ChunkMapBuilder();
    maps.grid("a", List.of(3L));
    maps.read(new Chunk("a", List.of(0L), List.of(), null, 0, 1));

    assertThat(letters(filled(maps).getMaps().get(0))).isEqualTo("GUU");
  }

  @Test
  void manyRaggedArraysStillMakeASmallVerdict() {
    ChunkMapBuilder maps = new ChunkMapBuilder();
    for (int number = 0; number < 100; number++) {
      String name = number + "x".repeat(2000);
      maps.grid(name, List.of(2048L));
      for (long chunk = 0; chunk < 2048; chunk += 2) {
        maps.found(damage(name, chunk));
      }
    }

    Verdict verdict = filled(maps);

    assertThat(verdict.getMaps()).hasSize(3);
    assertThat(verdict.getMapsOmitted()).isEqualTo(97);
    assertThat(AvroCodec.EVENTS.encode(new Envelope(verdict))).hasSizeLessThan(30_000);
  }

  private static Finding damage(String array, Long... position) {
    return Finding.of(FindingKind.UNDECODABLE, Outcome.DAMAGED, "")
        .inArray(array)
        .atChunk(List.of(position));
  }

  private static Verdict filled(ChunkMapBuilder maps) {
    Verdict verdict = VerdictConverter.unverified("id", "/a", FindingKind.UNREADABLE, "reason");
    maps.fill(verdict);
    return verdict;
  }

  private static String letters(ChunkMap map) {
    return map.getRuns().stream()
        .map(run -> run.getState().name().substring(0, 1).repeat(run.getCells()))
        .collect(joining());
  }
}
