package dev.chunkwatch.formats.salvage;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** What is lost or in doubt must be reported as such, and must read as the report says. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LossesTest {
  private final Map<String, SalvageReport> reports = new HashMap<>();
  private Path temp;
  private JsonNode opened;

  @BeforeAll
  void salvageAll(@TempDir Path folder) throws Exception {
    temp = folder;
    python("write");
    for (String name :
        List.of(
            "reused.nc",
            "markers.nc",
            "tail.nc",
            "block.nc",
            "tail.h5",
            "index.h5",
            "chunks.h5",
            "block.h5",
            "labels.h5",
            "table.h5")) {
      salvage(name, SalvageHints.NONE);
    }
    Path sibling = temp.resolve("like/packed.h5");
    Files.setPosixFilePermissions(sibling, PosixFilePermissions.fromString("rw-------"));
    Files.setPosixFilePermissions(
        temp.resolve("header.h5"), PosixFilePermissions.fromString("rw-r--r--"));
    salvage("header.h5", Salvages.like(sibling));
    opened = new ObjectMapper().readTree(python("judge"));
  }

  @Test
  void aNetcdfVariableMayHaveBeenDeletedToo() {
    assertThat(parts("reused.nc")).contains("old inferred 0:8192");
  }

  @Test
  void valuesInSuspectZerosAreOnlyInferred() {
    assertThat(parts("tail.nc"))
        .containsExactly(
            "fixed recovered 0:1000", "a recovered 0:27,0:1000", "a inferred 27:30,0:1000");
    assertThat(parts("block.nc")).contains("a inferred 9:11,0:1000");
    assertThat(parts("tail.h5")).contains("a inferred 0:30,0:1000", "small inferred 0:600");
    assertThat(List.of("tail.nc", "block.nc", "tail.h5"))
        .allMatch(name -> notes(name).contains(ZeroRuns.NOTE));
  }

  @Test
  void markingLostValuesLeavesTheOthersAsTheyWere() {
    assertThat(opened.path("markers.nc").asText()).isEqualTo("9 int64, 10 levels");
    assertThat(notes("markers.nc"))
        .contains("count read as -9223372036854775806", "flag read as True");
  }

  @Test
  void recordsThatAreNotInTheFileAreLost() {
    assertThat(parts("markers.nc"))
        .contains("count inferred 0:10")
        .anyMatch(part -> part.startsWith("count lost 10:"));
  }

  @Test
  void pandasReadsWhatIsLeftOrTheReportSaysThatItWillNot() {
    assertThat(opened.path("block.h5").asText()).isEqualTo("30000 right, 0 of n");
    assertThat(notes("labels.h5")).contains("pandas will refuse", "/df/block0_items");
    assertThat(opened.path("table.h5").asText()).isEqualTo("True");
    assertThat(parts("table.h5")).anyMatch(part -> part.matches("df/table lost \\d+:30000"));
  }

  @Test
  void aClosedFilesChunksAreFoundWithoutTheirIndex() {
    assertThat(opened.path("index.h5").asText()).isEqualTo("30 right");
    assertThat(opened.path("header.h5").asText()).isEqualTo("30 right");
    assertThat(opened.path("chunks.h5").asText()).isEqualTo("27 right");
    assertThat(parts("chunks.h5")).contains("a lost 0:3,0:1000", "a inferred 3:30,0:1000");
  }

  @Test
  void theResultIsNoMoreReadableThanTheSibling() throws Exception {
    assertThat(Files.getPosixFilePermissions(temp.resolve("out/header.h5")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void aNamedDatasetThatChangesNothingGetsANote() throws Exception {
    SalvageHints named = new SalvageHints(Optional.empty(), ExpectedLayouts.NONE, Optional.of("b"));
    assertThat(Salvages.salvage(temp.resolve("index.h5"), temp.resolve("named.h5"), named).notes())
        .anyMatch(note -> note.startsWith("--dataset b had no effect"));
  }

  private void salvage(String name, SalvageHints hints) throws Exception {
    reports.put(
        name, Salvages.salvage(temp.resolve(name), temp.resolve("out").resolve(name), hints));
  }

  private List<String> parts(String name) {
    return Salvages.brief(Objects.requireNonNull(reports.get(name)));
  }

  private String notes(String name) {
    return String.join("\n", Objects.requireNonNull(reports.get(name)).notes());
  }

  private String python(String step) {
    return Salvages.script(Python.CURRENT, "salvage/losses.py", step).in(temp).output();
  }
}
