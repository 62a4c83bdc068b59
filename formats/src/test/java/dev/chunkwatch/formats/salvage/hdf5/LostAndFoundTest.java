package dev.chunkwatch.formats.salvage.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Python;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LostAndFoundTest {
  @TempDir static Path files;
  @TempDir Path results;

  @BeforeAll
  static void write() throws Exception {
    Salvages.script(Python.CURRENT, "salvage/orphans.py").in(files).output();
  }

  @Test
  void membersWithoutNamesAreRecoveredUnderLostAndFound() throws Exception {
    assertThat(Salvages.brief(salvage("names-lost")))
        .hasSize(40)
        .allMatch(line -> line.matches("lost\\+found/g/object_\\d+ recovered 0:200"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"old-root-lost", "old-index-lost", "dense-index-lost", "dense-heap-lost"})
  void namesThatNothingLeadsToAreUsedButProveNothing(String name) throws Exception {
    assertThat(Salvages.brief(salvage(name)))
        .hasSize(40)
        .allMatch(line -> line.matches("g/member\\d+ inferred 0:200"));
  }

  @Test
  void theFreeSpaceOfAnOutdatedHeapGivesNoName() throws Exception {
    assertThat(salvage("old-heap").datasets())
        .extracting(dataset -> dataset.name().replaceAll("\\d", ""))
        .containsExactly("b", "lost+found/object_");
  }

  @Test
  void aDeletedDatasetOfASoundFileStaysDeleted() throws Exception {
    SalvageReport report = salvage("deleted");

    assertThat(report.datasets()).hasSize(39);
    assertThat(bytes(report).leftOut()).isZero();
    assertThat(bytes(report).free()).isPositive();
  }

  @Test
  void theObjectsOfAFileThatIsStoredAsDataAreNotFound() throws Exception {
    assertThat(salvage("nested").datasets())
        .extracting(SalvageReport.Array::name)
        .containsExactly("inner");
  }

  @Test
  void aCopyWithoutALinkComesBack() throws Exception {
    assertThat(Salvages.brief(salvage("copied"))).singleElement().asString().endsWith("red 0:200");
  }

  @Test
  void aHitSignatureCostsNothing() throws Exception {
    int count = 0;
    try (DirectoryStream<Path> hit = Files.newDirectoryStream(files, "hit-*")) {
      for (Path file : hit) {
        SalvageReport report = salvage(file.getFileName().toString());
        assertThat(Salvages.brief(report))
            .as("%s", file)
            .hasSize(40)
            .allMatch(line -> line.matches("g/member\\d+ recovered 0:200"));
        assertThat(report.notes()).singleElement().asString().contains("signature");
        count++;
      }
    }
    assertThat(count).isEqualTo(10);
  }

  /** The others are listed in the lost block itself, or in an inner node. */
  @ParameterizedTest
  @CsvSource({"TREE, 240", "FAHD, 240", "EAIB, 236", "BTHD, 237"})
  void theLeavesOfABrokenIndexGiveTheirChunks(String lost, long chunks) throws Exception {
    SalvageReport report = salvage("leaves-" + lost);

    assertThat(report.datasets().get(0).inferred().chunks()).isBetween(chunks, 240L);
  }

  @Test
  void valuesThatCannotBePlacedAreCounted() throws Exception {
    SalvageReport report = salvage("leaves-EAIB");

    assertThat(bytes(report).used()).isEqualTo(236 * 16);
    assertThat(bytes(report).leftOut()).isPositive();
    assertThat(report.notes()).anyMatch(note -> note.contains("they may be data"));
  }

  @Test
  void valuesWithABlockOfZerosAreOnlyInferred() throws Exception {
    assertThat(Salvages.brief(salvage("zeroed-values"))).isEqualTo(List.of("d inferred 0:8000"));
  }

  private SalvageReport salvage(String name) throws Exception {
    Path file = files.resolve(name);
    SalvageReport report = Salvages.salvage(file, results.resolve(name), SalvageHints.NONE);
    assertThat(bytes(report).total()).isEqualTo(Files.size(file));
    return report;
  }

  private static SalvageReport.Bytes bytes(SalvageReport report) {
    return Objects.requireNonNull(report.bytes());
  }
}
