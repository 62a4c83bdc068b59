package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.filter.FilterPipeline;
import dev.chunkwatch.formats.hdf5.group.Group;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.storage.MemorySource;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class HealthyFilesTest {
  @ParameterizedTest
  @EnumSource(Python.class)
  void everyFileIsIntactWithAsManyDatasetsAndChunksAsTheLibraryCounts(Python python)
      throws IOException {
    Hdf5Fixtures.Made made = Hdf5Fixtures.healthy(python);
    JsonNode counts = Hdf5Fixtures.JSON.readTree(made.output());
    assertThat(counts).hasSizeGreaterThan(20);
    for (Map.Entry<String, JsonNode> file : counts.properties()) {
      VerifyReport report = Hdf5Fixtures.verify(made.folder().resolve(file.getKey()));
      String story = file.getKey() + " " + report.findings();
      assertThat(report.outcome()).as(story).isEqualTo(Outcome.INTACT);
      assertThat(report.arrays()).as(story).isEqualTo(file.getValue().get("arrays").asLong());
      assertThat(report.chunks()).as(story).isEqualTo(file.getValue().get("chunks").asLong());
      assertThat(report.format())
          .isEqualTo(file.getKey().endsWith(".nc") ? Format.NETCDF4 : Format.HDF5);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"many_links-earliest.h5", "many_links-latest.h5"})
  void ofThousandsOfSoftLinksOnlyThoseWhoseTargetWasDeletedDangle(String name) {
    VerifyReport report =
        Hdf5Fixtures.verify(Hdf5Fixtures.healthy(Python.CURRENT).folder().resolve(name));
    assertThat(report.findings())
        .extracting(Finding::detail)
        .containsExactlyInAnyOrder(
            "the soft link /plain/link 4 é leads to nothing at link 5 é",
            "the soft link /ordered/link 4 é leads to nothing at link 5 é");
  }

  @ParameterizedTest
  @EnumSource(Python.class)
  void everyIndexPutsEachChunkWhereItWasWritten(Python python) throws Exception {
    Set<Layout.Index> seen = new HashSet<>();
    for (String name : List.of("places-earliest.h5", "places-latest.h5")) {
      Hdf5File file = open(python, name);
      for (ObjectHeader header : members(file).values()) {
        Dataset dataset = Dataset.of(file, header);
        Layout.Chunked layout = (Layout.Chunked) dataset.layout();
        ChunkGrid grid = new ChunkGrid(dataset.space().shape(), layout.shape());
        seen.add(layout.index());
        for (StoredChunk chunk : chunks(file, dataset)) {
          long number = 0;
          for (int axis = 0; axis < dataset.space().rank(); axis++) {
            number = number * grid.count(axis) + chunk.position().get(axis);
          }
          assertThat(read(file, chunk.address(), 8).order(ByteOrder.LITTLE_ENDIAN).getLong())
              .isEqualTo(number);
        }
      }
    }
    assertThat(seen).hasSize(4);
  }

  @ParameterizedTest
  @EnumSource(Python.class)
  void everyFilterGivesBackTheBytesThatWereWritten(Python python) throws Exception {
    Hdf5File file = open(python, "filters-latest.h5");
    Map<String, ObjectHeader> members = members(file);
    int compared = 0;
    for (Map.Entry<String, ObjectHeader> member : members.entrySet()) {
      Dataset dataset = Dataset.of(file, member.getValue());
      if (dataset.layout() instanceof Layout.Chunked layout) {
        String twin = member.getKey().replaceFirst(".*_", "");
        var plain = (Layout.Contiguous) Dataset.of(file, members.get(twin)).layout();
        StoredChunk chunk = chunks(file, dataset).get(0);
        ByteBuffer stored = read(file, chunk.address(), chunk.size());
        FilterPipeline pipeline = new FilterPipeline(dataset.filters(), layout.bytes());
        assertThat(pipeline.decode(stored, chunk.mask()).bytes())
            .as(member.getKey())
            .isEqualTo(read(file, plain.address(), plain.size()));
        compared += chunk.mask() == 0 ? 1 : 0;
      }
    }
    assertThat(compared).isGreaterThanOrEqualTo(python == Python.CURRENT ? 50 : 15);
  }

  private static Hdf5File open(Python python, String name) throws IOException, Defect {
    Path path = Hdf5Fixtures.healthy(python).folder().resolve(name);
    return Hdf5File.open(new MemorySource(Files.readAllBytes(path)));
  }

  static Map<String, ObjectHeader> members(Hdf5File file) throws Defect {
    List<Link> links = new ArrayList<>();
    ObjectHeader root = ObjectHeader.read(file, file.superblock().root());
    Group.open(file, root, HealthyFilesTest::fail).forEach(links::add, HealthyFilesTest::fail);
    Map<String, ObjectHeader> members = new TreeMap<>();
    for (Link link : links) {
      members.put(link.name().toString(), ObjectHeader.read(file, ((Link.Hard) link).address()));
    }
    return members;
  }

  static List<StoredChunk> chunks(Hdf5File file, Dataset dataset) {
    List<StoredChunk> chunks = new ArrayList<>();
    new ChunkIndex(file, dataset, (Layout.Chunked) dataset.layout())
        .forEach(chunks::add, HealthyFilesTest::fail);
    assertThat(chunks).isNotEmpty();
    return chunks;
  }

  static ByteBuffer read(Hdf5File file, long address, long size) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate((int) size);
    file.source().read(address, bytes);
    return bytes.flip();
  }

  private static void fail(Defect defect) {
    throw new AssertionError(defect);
  }
}
