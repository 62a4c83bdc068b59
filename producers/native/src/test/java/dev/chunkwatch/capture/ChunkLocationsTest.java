package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Covers each release whose private functions chunk_locations.c relies on. */
class ChunkLocationsTest extends CaptureTestBase {
  private record ChunkId(long dataset, String position) {}

  private record ChunkExtent(long start, long end, int mask) {}

  static Stream<Arguments> libraries() {
    Stream<Named<Supplier<Command>>> pythons =
        Stream.of(
            Named.of("1.10.6", () -> Python.OLD.command()),
            Named.of("1.10.8", () -> Command.of("/usr/bin/python3")),
            Named.of("1.14.6", () -> Python.CURRENT.command()),
            Named.of("2.2.0", () -> Python.HDF5_2.command()));
    return pythons.flatMap(
        python -> Stream.of("earliest", "latest").map(format -> Arguments.of(python, format)));
  }

  @ParameterizedTest
  @MethodSource("libraries")
  void everyChunkIsPlacedWhereTheLibraryFindsItAndTheFileIsUnchanged(
      Supplier<Command> python, String format) throws IOException {
    Path program = source("layouts.py");
    python.get().with(program, "write", "alone.h5", format).in(out).output();
    Command.Result run = captured(python.get().with(program, "write", "data.h5", format)).run();

    assertThat(run.err()).isEmpty();
    assertThat(run.status()).isZero();
    assertThat(out.resolve("data.h5")).hasSameBinaryContentAs(out.resolve("alone.h5"));
    String truth = python.get().with(program, "truth", "data.h5").in(out).output();
    assertThat(journalled(Files.readAllBytes(out.resolve("data.h5"))))
        .containsExactlyInAnyOrderElementsOf(truth.lines().toList());
    assertThat(all(Entry.DatasetDescribed.class))
        .filteredOn(dataset -> dataset.path().equals("/packed"))
        .as("once for each time that the file was opened")
        .hasSize(2)
        .allSatisfy(
            packed -> {
              assertThat(packed.chunk()).isEqualTo("16 16");
              assertThat(packed.filters()).isEqualTo("2 1 4\n1 1 4\n3 0\n");
              assertThat(packed.fill()).isEqualTo("ffffffff");
            });
  }

  @Test
  void privateFunctionsOfAnUnknownReleaseGetTheirArgumentsAndResults() {
    Path gcc = Project.program("gcc");
    Path library = compiled(gcc, source("other_release.c"), "-shared", "-fPIC");
    Path program = compiled(gcc, source("other_release.c"), "-DPROGRAM", library);

    assertThat(captured(Command.of(program)).output().strip()).isEqualTo("2800000000000 28 28");
  }

  @Test
  void withoutPrivateFunctionsOnlyTheDatasetInProgressIsJournalled() {
    captured(Python.CURRENT.command(source("layouts.py"), "write", "data.h5", "latest"))
        .env("CHUNKWATCH_PLACING", "off")
        .output();

    assertThat(all(Entry.DatasetDescribed.class)).isNotEmpty();
    assertThat(all(Entry.WriteAttributed.class))
        .isNotEmpty()
        .allMatch(write -> write.position().isEmpty());
  }

  /** What the journal says, in the words of layouts.py. */
  private List<String> journalled(byte[] file) {
    Map<Long, String> paths = new HashMap<>();
    Map<Long, String> types = new HashMap<>();
    Map<Long, String> shapes = new HashMap<>();
    Map<ChunkId, ChunkExtent> places = new HashMap<>();
    List<String> lines = new ArrayList<>();
    Entry previous = null;
    for (Entry entry : onlyJournal().entries()) {
      if (entry instanceof Entry.DatasetTyped e) {
        types.merge(e.dataset(), e.bytes(), (old, part) -> e.offset() == 0 ? part : old + part);
      } else if (entry instanceof Entry.DatasetDescribed e) {
        paths.put(e.dataset(), e.path());
        shapes.put(e.dataset(), e.shape());
      } else if (entry instanceof Entry.DatasetResized e) {
        shapes.put(e.dataset(), e.shape());
      } else if (entry instanceof Entry.DatasetStored e) {
        lines.add("stored %s %d %d".formatted(paths.get(e.dataset()), e.offset(), e.length()));
      } else if (entry instanceof Entry.Wrote e
          && previous instanceof Entry.WriteAttributed said
          && !said.position().isEmpty()) {
        boolean inParts = paths.get(said.dataset()).equals("/uncached");
        places.merge(
            new ChunkId(said.dataset(), said.position()),
            new ChunkExtent(e.offset(), e.offset() + e.length(), said.mask()),
            (a, b) ->
                inParts
                    ? new ChunkExtent(Math.min(a.start, b.start), Math.max(a.end, b.end), 0)
                    : b);
        assertThat(said.offset()).isEqualTo(e.offset());
      } else if (entry instanceof Entry.Wrote e) {
        places.values().removeIf(place -> place.start() == e.offset());
      }
      previous = entry;
    }
    paths.forEach(
        (id, path) -> lines.add("dataset %s %s %s".formatted(path, types.get(id), shapes.get(id))));
    places.forEach(
        (chunk, place) -> {
          CRC32 crc = new CRC32();
          crc.update(file, (int) place.start(), (int) (place.end() - place.start()));
          lines.add(
              "chunk %s %s mask %d crc %d"
                  .formatted(
                      paths.get(chunk.dataset()), chunk.position(), place.mask(), crc.getValue()));
        });
    return lines;
  }
}
