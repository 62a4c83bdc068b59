package dev.chunkwatch.formats.netcdf3;

import static dev.chunkwatch.formats.Stores.findings;
import static dev.chunkwatch.formats.Stores.verify;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.Stores;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class Netcdf3Test {
  /** Five bytes, five shorts and five ints, each padded to a word. */
  private static final int RECORD = 8 + 12 + 20;

  @TempDir Path temp;

  static List<Path> healthy() throws IOException {
    return Stream.concat(Stores.in("netcdf3").stream(), Stream.of(Stores.get("wide.nc"))).toList();
  }

  @ParameterizedTest
  @MethodSource("healthy")
  void aClosedFileHasNoFindings(Path file) throws Exception {
    VerifyReport report = verify(file);

    assertThat(report.format()).isEqualTo(Format.NETCDF3);
    assertThat(report.findings()).isEmpty();
    assertThat(report.bytesChecked()).isPositive();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5})
  void aCutNamesTheRecordsThatEachVariableLost(int version) throws Exception {
    Path file = Stores.copy("netcdf3/cdf" + version + ".nc", temp);
    Stores.resize(file, Files.size(file) - RECORD - 21);

    assertThat(findings(verify(file)))
        .containsExactly(
            "truncated flag [5:6, 0:5]",
            "truncated level [5:6, 0:5]",
            "truncated count [4:6, 0:5]");
  }

  @Test
  void aCutInAFixedVariableNamesTheRowsLost() throws Exception {
    Path file = Stores.copy("netcdf3/no-records.nc", temp);
    Stores.resize(file, Files.size(file) - 4 - 2 - 15);

    assertThat(findings(verify(file)))
        .containsExactly("truncated grid [3:5, 0:5]", "truncated scalar []");
  }

  @Test
  void theByteThatTheGuardAddsMakesItIncomplete() throws Exception {
    Path file = Stores.copy("netcdf3/cdf1.nc", temp);
    Stores.resize(file, Files.size(file) + 1);
    assertThat(verify(file).outcome()).isEqualTo(Outcome.INCOMPLETE);

    Stores.resize(file, Files.size(file) + 1);
    assertThat(verify(file).outcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void everyCutOfAFileIsDamage() throws Exception {
    Path file = Stores.copy("netcdf3/cdf1.nc", temp);
    for (long size = Files.size(file) - 1; size > 0; size--) {
      Stores.resize(file, size);
      assertThat(verify(file).outcome()).as("cut to %d", size).isEqualTo(Outcome.DAMAGED);
    }
  }

  @Test
  void aKilledWritersRecordsAreOnDiskButNotCounted() throws Exception {
    VerifyReport report = verify(Stores.get("killed.nc"));

    assertThat(report.outcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(report.findings())
        .singleElement()
        .extracting(Finding::detail)
        .asString()
        .contains("counts 0 records");
  }

  @Test
  void oneUncountedRecordIsEnough() throws Exception {
    Path file = Stores.copy("netcdf3/cdf2.nc", temp);
    countRecords(file, 5);

    assertThat(findings(verify(file))).containsExactly("uncounted-records");
  }

  @Test
  void zerosAfterTheLastRecordAreNotRecords() throws Exception {
    Path file = Stores.copy("netcdf3/cdf1.nc", temp);
    Stores.resize(file, Files.size(file) + 4096);

    assertThat(verify(file).outcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void aStreamedFileHasAsManyRecordsAsFit() throws Exception {
    Path file = Stores.copy("netcdf3/cdf1.nc", temp);
    countRecords(file, -1);
    VerifyReport report = verify(file);

    assertThat(report.findings()).isEmpty();
    assertThat(report.bytesChecked()).isEqualTo(50 + 4 + 6 * RECORD);
  }

  private static void countRecords(Path file, int count) throws IOException {
    Files.write(file, ByteBuffer.wrap(Files.readAllBytes(file)).putInt(4, count).array());
  }
}
