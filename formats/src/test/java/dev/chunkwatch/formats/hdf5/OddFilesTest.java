package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Files that lack a part, are unusual but legal, or are built to hurt a reader. */
@Timeout(120)
class OddFilesTest {
  @ParameterizedTest(name = "{0} is {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          flags_3.h5        | INTACT     |
          trailing.h5       | INTACT     |
          moved.h5          | INTACT     |
          past_4_gib.h5     | INTACT     |
          deep.h5           | INTACT     |
          reference_list.h5 | INTACT     |
          empty_mapping.h5  | INTACT     |
          text_fill.h5      | INTACT     | absent-chunks data 0:4
          early.h5          | INTACT     | not-provably-written data
          link_loops.h5     | INTACT     | dangling-link; dangling-link
          flags_1.h5        | INCOMPLETE | unclosed
          links.h5          | INCOMPLETE | missing-source; missing-source
          external_loop.h5  | INCOMPLETE | missing-source
          numbered.h5       | INCOMPLETE | missing-source view 5:10
          external_data.h5  | INCOMPLETE | missing-source data 15:20; missing-source data 20:30
          lost_region.h5    | INCOMPLETE | missing-region regions 0:1
          pipe_link.h5      | UNVERIFIED | unreadable
          family-0.h5       | UNVERIFIED | unsupported-feature
          stub.h5           | UNVERIFIED | unsupported-feature
          wide_bias.h5      | UNVERIFIED | unsupported-feature data
          filter_0.h5       | UNVERIFIED | unsupported-codec data
          odd_extension.h5  | UNVERIFIED | unsupported-feature
          past_the_edge.h5  | UNVERIFIED | unreachable-chunks data [2]
          giant_chunk.h5    | UNVERIFIED | too-large data [0] 0:3221225472
          overlap.h5        | DAMAGED    | overlap data [0] 0:10; overlap data [3] 30:40
          over_metadata.h5  | DAMAGED    | overlap data [1] 10:20
          outside.h5        | DAMAGED    | outside-file data [1] 10:20
          huge_chunk.h5     | DAMAGED    | outside-file data [0] 0:10
          huge_header.h5    | DAMAGED    | outside-file
          huge_shape.h5     | DAMAGED    | bad-metadata data
          header_loop.h5    | DAMAGED    | bad-metadata
          tree_loop.h5      | DAMAGED    | bad-metadata data; unreachable-chunks data 0:570
          out_of_order.h5   | DAMAGED    | bad-metadata data; unreachable-chunks data 10:20
          shrunk.h5         | DAMAGED    | bad-metadata data [3]
          zeroed_message.h5 | DAMAGED    | bad-metadata data
          lost_reference.h5 | DAMAGED    | bad-metadata data 0:1
          lost_fill.h5      | DAMAGED    | bad-metadata data; absent-chunks data 0:4
          bomb.h5           | DAMAGED    | wrong-size data [0] 0:100; wrong-size data [2] 200:300
          lost_heap.h5      | DAMAGED    | bad-metadata data [0] 0:2
          """)
  void eachFileGetsItsVerdictAndJustTheseFindings(String name, Outcome outcome, String findings) {
    VerifyReport report = verify(name);
    assertThat(Hdf5Fixtures.findings(report))
        .as("%s", report.findings())
        .containsExactlyInAnyOrder(findings == null ? new String[0] : findings.split("; "));
    assertThat(report.outcome()).isEqualTo(outcome);
  }

  @ParameterizedTest
  @EnumSource(names = {"CURRENT", "HDF5_2"})
  void aMissingVirtualSourceIsNamedWithTheRegionItBacks(Python python) {
    VerifyReport report = Hdf5Fixtures.verify(Hdf5Fixtures.oddity(python, "virtual.h5"));
    assertThat(report.outcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(report.arrays()).isEqualTo(2);
    assertThat(Hdf5Fixtures.findings(report))
        .containsExactly(
            "missing-source view 2:3,0:5",
            "missing-source view 3:4,0:5",
            "missing-source view 4:5,0:5");
  }

  @ParameterizedTest
  @EnumSource(names = {"CURRENT", "HDF5_2"})
  void aVirtualSourceThatIsSmallerThanItsMappingIsMissing(Python python) {
    assertThat(
            Hdf5Fixtures.findings(
                Hdf5Fixtures.verify(Hdf5Fixtures.oddity(python, "short_sources.h5"))))
        .containsExactly(
            "missing-source view 2:3,0:6",
            "missing-source view 3:4,0:4",
            "missing-source view 4:5,0:5");
  }

  @Test
  void theCheckGoesOnPastALostPartOfAnIndex() {
    assertThat(Hdf5Fixtures.findings(verify("lost_index.h5")))
        .containsExactlyInAnyOrder(
            "checksum-mismatch data",
            "unreachable-chunks data 4:20",
            "checksum-mismatch later [2] 20:30");
  }

  @Test
  void absentChunksAreReportedAsRangesAndAreLegalUnlessAllAreRequired() {
    VerifyReport report = verify("sparse.h5");
    assertThat(report.outcome()).isEqualTo(Outcome.INTACT);
    assertThat(Hdf5Fixtures.findings(report))
        .containsExactly(
            "absent-chunks data 0:10,0:25",
            "absent-chunks data 10:20,0:10",
            "absent-chunks data 10:20,20:25",
            "absent-chunks data 20:25,0:25");
    VerifyOptions strict = VerifyOptions.DEFAULT.withRequireAllChunks(true);
    assertThat(Hdf5Fixtures.verify(Path.of(report.path()), strict).outcome())
        .isEqualTo(Outcome.INCOMPLETE);
  }

  @Test
  void fletcher32DoesNotVouchForAChunkOfZeros() {
    VerifyReport report = verify("wiped.h5");
    assertThat(report.bytesVouched()).isPositive().isEqualTo(report.bytesChecked() / 2);
  }

  @Test
  void aVastDatasetWithOneChunkTakesFourRanges() {
    VerifyReport report = verify("vast.h5");
    assertThat(report.chunks()).isEqualTo(1);
    assertThat(report.findings())
        .hasSize(4)
        .allMatch(f -> f.kind().equals(FindingKind.ABSENT_CHUNKS));
  }

  @Test
  void aFileThatRefersToTheSameBytesOverAndOverIsGivenUp() {
    VerifyReport report = verify("same_bytes.h5");
    assertThat(Hdf5Fixtures.findings(report)).containsExactly("limit");
    assertThat(report.arrays()).isLessThan(100);
  }

  @Test
  void aNetcdfFileThatHasLostADimensionIsIncomplete() {
    VerifyReport report = verify("no_dimension.nc");
    assertThat(report.outcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(report.findings())
        .extracting(finding -> finding.kind().word())
        .containsExactly("missing-dimension");
  }

  @Test
  void anUnknownFilterLeavesItsDatasetUnverified() {
    VerifyReport report = verify("unknown_filter.h5");
    assertThat(report.outcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(report.arrays()).isEqualTo(2);
    assertThat(report.findings().get(0).detail()).isEqualTo("filter 40000 cannot be decoded");
  }

  @Test
  void aLinkOutOfThePermittedRootsIsNotFollowed(@TempDir Path folder) throws IOException {
    Path links =
        Files.copy(Hdf5Fixtures.oddity(Python.CURRENT, "links.h5"), folder.resolve("l.h5"));
    String source = "a_present_source.h5";
    Files.createSymbolicLink(folder.resolve(source), Hdf5Fixtures.oddity(Python.CURRENT, source));
    assertThat(
            Hdf5Fixtures.findings(
                Hdf5Fixtures.verify(links, VerifyOptions.DEFAULT.withRoots(List.of(folder)))))
        .containsExactlyInAnyOrder("missing-source", "unreadable", "unreadable");
    Files.delete(folder.resolve(source));
  }

  private static VerifyReport verify(String name) {
    return Hdf5Fixtures.verify(Hdf5Fixtures.oddity(Python.CURRENT, name));
  }
}
