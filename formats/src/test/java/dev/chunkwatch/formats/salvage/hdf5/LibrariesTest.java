package dev.chunkwatch.formats.salvage.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Salvages killed writers' files, and opens each result with the library that wrote it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LibrariesTest {
  private final Map<String, SalvageReport> reports = new HashMap<>();
  private Path temp;
  private JsonNode opened;

  @BeforeAll
  void salvageAll(@TempDir Path folder) throws Exception {
    temp = folder;
    python("write");
    for (String name :
        List.of(
            "alike.nc",
            "plain.nc",
            "tiled.nc",
            "apart.nc",
            "scales.h5",
            "session.nwb",
            "cells.h5ad",
            "table.h5")) {
      salvage(name, name, like(name));
    }
    for (String name : List.of("synced.nc", "noleap.nc", "nofill.nc", "torn.nc")) {
      salvage(name, name, SalvageHints.NONE);
    }
    salvage("commit.nwb", "commit.nwb", like("commit.nwb").forCommit());
    salvage("commit.h5ad", "commit.h5ad", like("commit.h5ad").forCommit());
    salvage(
        "named.nc",
        "named.nc",
        new SalvageHints(Optional.empty(), ExpectedLayouts.NONE, Optional.of("wind")));
    opened = new ObjectMapper().readTree(python("judge"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"alike.nc", "plain.nc", "tiled.nc", "apart.nc"})
  void variablesOfOneShapeAreToldApartByTheSiblingsOrderOfWrites(String name) {
    assertThat(opened(name)).isEqualTo("86 steps, 0 times, right [86, 86, 86], y ends 19.5");
    assertThat(report(name).datasets()).allMatch(array -> array.recovered().chunks() == 0);
    assertThat(notes(name)).contains("copied from the sibling", "the values of /y");
  }

  @Test
  void aDatasetThatTheEvidenceContradictsIsNotFollowed() {
    assertThat(opened("named.nc")).startsWith("0 steps");
    assertThat(notes("named.nc")).contains("--dataset wind was not followed", "--like HEALTHY");
  }

  @Test
  void dataThatOutlivedItsTimeIsKeptAndTheTimeIsMissing() {
    assertThat(opened("synced.nc"))
        .isEqualTo("86 steps, 30 times, right [86, 86, 86], y ends 19.5");
    assertThat(notes("synced.nc")).contains("records 30:86 of time are not in the file");
    assertThat(opened("nofill.nc")).isEqualTo(opened("synced.nc"));
    assertThat(opened("noleap.nc")).contains("right [86, 86, 86]");
    assertThat(notes("noleap.nc")).contains("no missing date for this calendar");
  }

  @Test
  void oneTornStepIsCut() {
    assertThat(opened("torn.nc")).isEqualTo("76 steps, 30 times, right [76, 76, 76], y ends 19.5");
    assertThat(notes("torn.nc")).contains("record 76 of time was cut");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"deleted.h5", "shrunk.h5", "replaced.h5", "constant.h5", "overwritten.h5"})
  void nothingIsRecoveredFromSpaceThatMayHaveBeenReused(String name) throws Exception {
    assertThat(salvage(name, name, SalvageHints.NONE).datasets())
        .isNotEmpty()
        .allMatch(array -> array.recovered().chunks() == 0);
  }

  @Test
  void chunksThatHaveTheirVariedLengthsStayRecovered() throws Exception {
    assertThat(Salvages.brief(salvage("kept.h5", "kept.h5", SalvageHints.NONE)))
        .contains("old recovered 0:7000");
    assertThat(Salvages.brief(report("synced.nc")))
        .contains("y inferred 0:40", "rain recovered 0:30,0:40,0:50");
  }

  @Test
  void aSiblingGivesAttributesAndScalesButNoMeasurement() {
    assertThat(opened("scales.h5")).isEqualTo("9 rows per second, 1999.0 True, 0.0");
    assertThat(Salvages.brief(report("scales.h5")))
        .containsExactly("counts inferred 0:9,0:2000", "total lost ");
  }

  @Test
  void pynwbAnndataAndPandasOpenWhatASiblingCompleted() {
    assertThat(opened("session.nwb")).isEqualTo("40 rows at 100.0 from probe");
    assertThat(opened("commit.nwb")).isEqualTo("40 rows at 100.0 from probe");
    assertThat(notes("commit.nwb")).contains("/session_start_time").doesNotContain("refuse");
    assertThat(opened("cells.h5ad")).isEqualTo("0 wrong, 1, gene 1, ['layers.raw']");
    assertThat(opened("commit.h5ad")).isEqualTo("0 wrong, True 1, gene 1, ['layers.raw']");
    assertThat(opened("table.h5")).isEqualTo("50000 rows, 50000 right, ['n', 'label']");
  }

  @Test
  void theReportSaysWhenALibraryWillRefuseTheResult() throws Exception {
    salvage("commit.nwb", "alone.nwb", SalvageHints.NONE);
    assertThat(notes("alone.nwb"))
        .contains("pynwb will refuse the result", "/identifier", "--like HEALTHY");
  }

  private SalvageHints like(String name) throws Exception {
    return Salvages.like(temp.resolve("like").resolve(name));
  }

  private SalvageReport salvage(String name, String out, SalvageHints hints) throws Exception {
    reports.put(
        out,
        Salvages.salvage(
            temp.resolve("killed").resolve(name), temp.resolve("out").resolve(out), hints));
    return report(out);
  }

  private SalvageReport report(String name) {
    return Objects.requireNonNull(reports.get(name));
  }

  private String notes(String name) {
    return String.join("\n", report(name).notes());
  }

  private String opened(String name) {
    return opened.path(name).asText();
  }

  private String python(String step) {
    return Salvages.script(Python.CURRENT, "salvage/libraries.py", step).in(temp).output();
  }
}
