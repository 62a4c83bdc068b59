package dev.chunkwatch.formats.salvage.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WriteHistoryTest {
  private static final String SAME =
      """
      import sys, h5py
      whole, out = h5py.File(sys.argv[1]), h5py.File(sys.argv[2])
      facts = lambda d: (d.dtype, d.maxshape, d.chunks, d.compression, d.shuffle, d[:].tobytes())
      print(*[name for name in ["piece", "run/records", "run/rows", "wide"] if facts(whole[name]) == facts(out[name])])
      """;

  @TempDir static Path files;
  private static JsonNode seen;
  @TempDir Path temp;

  @BeforeAll
  static void write() throws IOException {
    seen =
        new ObjectMapper()
            .readTree(Salvages.script(Python.CURRENT, "salvage/watched.py").in(files).output());
  }

  @Test
  void exactPlacesRebuildInterleavedCompoundAndRewrittenDatasets() throws Exception {
    SalvageReport report = salvage(files.resolve("killed.h5"), true, true);

    assertThat(Salvages.brief(report))
        .containsExactly(
            "run/records recovered 0:60",
            "run/rows recovered 0:24,0:8",
            "wide recovered 0:20,0:30",
            "piece recovered 0:99");
    assertThat(sameAsWritten()).isEqualTo("piece run/records run/rows wide");
  }

  @Test
  void withoutPlacesAppendsAreInferredAndAWideGridIsLeftOut() throws Exception {
    SalvageReport report = salvage(files.resolve("killed.h5"), false, true);

    assertThat(Salvages.brief(report))
        .containsExactly(
            "run/records inferred 0:60",
            "run/rows inferred 0:24,0:8",
            "wide lost 0:20,0:30",
            "piece inferred 0:99");
    assertThat(report.unplacedChunks()).isGreaterThanOrEqualTo(6);
    assertThat(sameAsWritten()).isEqualTo("piece run/records run/rows");
  }

  @Test
  void anEarlierVersionDoesNotStandInForOneThatIsGone() throws Exception {
    byte[] bytes = Files.readAllBytes(files.resolve("killed.h5"));
    JsonNode writes = seen.get("writes");
    bytes[writes.get(writes.size() - 2).get("offset").asInt() + 9] ^= 1;
    bytes[writes.get(2).get("offset").asInt()] ^= 1;

    SalvageReport report = salvage(Files.write(temp.resolve("changed.h5"), bytes), true, true);

    assertThat(Salvages.brief(report))
        .filteredOn(line -> line.contains("lost"))
        .containsExactly("run/rows lost 0:4,0:8", "wide lost 0:10,10:20");
  }

  @Test
  void droppedEventsLeaveNothingCertain() throws Exception {
    assertThat(Salvages.brief(salvage(files.resolve("killed.h5"), true, false)))
        .hasSize(4)
        .allMatch(line -> line.contains("inferred"));
  }

  @Test
  void chunksBeyondTheLastRecordedShapeComeBack() throws Exception {
    SalvageReport report = salvage(files.resolve("killed.h5"), new Seen(true, true, true));

    assertThat(Salvages.brief(report)).hasSize(4).allMatch(line -> line.contains("recovered"));
    assertThat(report.notes())
        .anyMatch(note -> note.contains("shape of run/rows was not recorded"));
    Path out = temp.resolve("out.h5");
    String rows =
        "import h5py, sys; a, b = (h5py.File(p)['run/rows'][:] for p in sys.argv[1:]); print((a == b).all())";
    assertThat(Python.CURRENT.command("-c", rows, files.resolve("whole.h5"), out).output())
        .startsWith("True");
  }

  private SalvageReport salvage(Path file, boolean exact, boolean complete) throws Exception {
    return salvage(file, new Seen(exact, complete, false));
  }

  private SalvageReport salvage(Path file, Seen history) throws Exception {
    SalvageHints hints =
        new SalvageHints(Optional.of(history), ExpectedLayouts.NONE, Optional.empty());
    return Salvages.salvage(file, temp.resolve("out.h5"), hints);
  }

  private String sameAsWritten() {
    return Python.CURRENT
        .command("-c", SAME, files.resolve("whole.h5"), temp.resolve("out.h5"))
        .output()
        .strip();
  }

  private record Seen(boolean exact, boolean complete, boolean missedGrowth)
      implements WriteHistory {
    @Override
    public List<Long> writtenShape(WriteHistory.Dataset dataset) {
      return dataset.path().equals("/run/rows") ? List.of(24L, 8L) : dataset.shape();
    }

    @Override
    public boolean closed() {
      return false;
    }

    @Override
    public boolean disturbed(String path) {
      return false;
    }

    @Override
    public boolean isEarlier(String path) {
      return false;
    }

    @Override
    public OptionalLong allocatedOffset(String path) {
      return OptionalLong.empty();
    }

    @Override
    public List<WriteHistory.Dataset> datasets() {
      return seen.get("datasets")
          .valueStream()
          .map(
              d ->
                  new WriteHistory.Dataset(
                      d.get("path").asText(),
                      bytes(d.get("type")),
                      missedGrowth && d.get("path").asText().equals("/run/rows")
                          ? List.of(4L, 8L)
                          : numbers(d.get("shape")),
                      numbers(d.get("maxShape")),
                      d.get("chunk").isEmpty() ? Storage.CONTIGUOUS : Storage.CHUNKED,
                      numbers(d.get("chunk")),
                      d.get("filters")
                          .valueStream()
                          .map(
                              f ->
                                  new WriteHistory.Filter(
                                      f.get(0).asInt(), f.get(1).asInt(), numbers(f.get(2))))
                          .toList(),
                      bytes(d.get("fill"))))
          .toList();
    }

    @Override
    public void forEachWrite(Consumer<Write> visitor) {
      for (JsonNode write : seen.get("writes")) {
        ByteBuffer bytes = bytes(write.get("bytes"));
        CRC32C digest = new CRC32C();
        digest.update(bytes.slice());
        String dataset = write.get("dataset").asText();
        Origin origin =
            exact
                ? new Placed(dataset, numbers(write.get("position")), 0, false)
                : new During(dataset);
        visitor.accept(
            new Write(
                write.get("offset").asLong(),
                bytes.remaining(),
                OptionalInt.of((int) digest.getValue()),
                origin));
      }
    }

    private static ByteBuffer bytes(JsonNode hex) {
      return ByteBuffer.wrap(HexFormat.of().parseHex(hex.asText()));
    }

    private static List<Long> numbers(JsonNode list) {
      return list.valueStream().map(JsonNode::asLong).toList();
    }
  }
}
