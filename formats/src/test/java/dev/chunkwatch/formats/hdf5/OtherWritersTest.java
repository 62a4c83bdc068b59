package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.Stores;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.filter.FilterPipeline;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.MemorySource;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Blosc2 and Snappy as PyTables and hdf5plugin write them, and edge chunks that end early. */
class OtherWritersTest {
  @TempDir static Path folder;
  private static final List<Sample> SAMPLES = new ArrayList<>();

  private record Sample(
      String name, FilterPipeline pipeline, ByteBuffer stored, int mask, ByteBuffer values) {}

  @BeforeAll
  static void write() throws Exception {
    Python.CURRENT
        .command(Project.file("formats/src/test/resources/hdf5/plugins.py"))
        .in(folder)
        .output();
    for (String name : List.of("pytables.h5", "hdf5plugin.h5")) {
      Hdf5File file = Hdf5File.open(new MemorySource(Files.readAllBytes(folder.resolve(name))));
      for (Map.Entry<String, ObjectHeader> member : HealthyFilesTest.members(file).entrySet()) {
        Dataset dataset = Dataset.of(file, member.getValue());
        StoredChunk chunk = HealthyFilesTest.chunks(file, dataset).get(0);
        byte[] values =
            Files.readAllBytes(folder.resolve(member.getKey().replaceFirst(".*_", "") + ".raw"));
        SAMPLES.add(
            new Sample(
                member.getKey(),
                new FilterPipeline(dataset.filters(), values.length),
                HealthyFilesTest.read(file, chunk.address(), chunk.size()),
                chunk.mask(),
                ByteBuffer.wrap(values)));
      }
    }
  }

  @Test
  void everyChunkGivesBackTheBytesThatWereWritten() throws Defect {
    assertThat(SAMPLES).hasSize(85);
    for (Sample sample : SAMPLES) {
      ByteBuffer decoded = sample.pipeline().decode(sample.stored(), sample.mask()).bytes();
      assertThat(decoded.mismatch(sample.values())).as(sample.name()).isEqualTo(-1);
    }
  }

  @Test
  void aCutChunkIsDamageAndAChangedOneNeverBreaksTheDecoder() {
    Random random = new Random(1);
    for (Sample sample : SAMPLES) {
      ByteBuffer cut = sample.stored().slice(0, sample.stored().limit() - 3);
      assertThatThrownBy(() -> sample.pipeline().check(cut, sample.mask()))
          .as(sample.name())
          .isInstanceOfSatisfying(
              Defect.class, e -> assertThat(e.finding().outcome()).isEqualTo(Outcome.DAMAGED));
      for (int i = 0; i < Integer.getInteger("chunkwatch.cases", 10); i++) {
        byte[] changed = new byte[sample.stored().limit()];
        sample.stored().get(0, changed);
        int at = random.nextInt(Math.min(changed.length, i % 2 == 0 ? 250 : changed.length));
        changed[at] ^= (byte) (1 << random.nextInt(8));
        try {
          assertThat(sample.pipeline().decode(ByteBuffer.wrap(changed), sample.mask()).size())
              .isEqualTo(sample.values().limit());
        } catch (Defect e) {
          assertThat(e.finding().outcome()).isNotEqualTo(Outcome.INTACT);
        }
      }
    }
  }

  @Test
  void aSoundFileNamesEachFilterThatAReaderNeedsOnce() throws Exception {
    VerifyReport report =
        Stores.verify(folder.resolve("pytables.h5"), VerifyOptions.DEFAULT.withAllowGaps(true));

    assertThat(report.outcome()).isEqualTo(Outcome.INTACT);
    assertThat(report.findings())
        .filteredOn(finding -> finding.kind().equals(FindingKind.NEEDS_FILTER))
        .map(Finding::detail)
        .containsExactlyInAnyOrder(
            "a reader needs the plug-in for HDF5 filter 32001 (Blosc)",
            "a reader needs the plug-in for HDF5 filter 32026 (Blosc2)");
  }

  @Test
  void anEdgeChunkNeedsOnlyTheRowsInsideTheShapeAndSalvageKeepsIt() throws Exception {
    Path file = folder.resolve("short_edge.h5");
    Path copy = folder.resolve("salvaged.h5");

    assertThat(Stores.verify(file).findings()).isEmpty();
    assertThat(Stores.findings(Stores.verify(folder.resolve("too_short.h5"))))
        .containsExactly("wrong-size rows [1, 0] [8:13, 0:3]");
    Salvager.salvage(Location.of(file), copy, SalvageHints.NONE, bytes -> {});
    String read =
        "import h5py, sys; print(list(h5py.File(sys.argv[1])['rows'][:].flat) == list(range(1, 40)))";
    assertThat(Python.CURRENT.command("-c", read, copy).output().strip()).isEqualTo("True");
  }
}
