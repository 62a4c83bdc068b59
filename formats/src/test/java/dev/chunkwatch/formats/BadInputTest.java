package dev.chunkwatch.formats;

import static dev.chunkwatch.formats.Stores.findings;
import static dev.chunkwatch.formats.Stores.verify;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class BadInputTest {
  private static final String GZIP = "{\"id\": \"gzip\"}";
  private static final Verifier SMALL = new Verifier(new ResourceLimits(2, 8 << 20));

  @TempDir Path temp;

  @Test
  void aMissingPathIsUnverified() throws Exception {
    assertThat(findings(verify(temp.resolve("gone.h5")))).containsExactly("not-found");
  }

  @Test
  void anEmptyFileIsIncomplete() throws Exception {
    VerifyReport report = verify(Files.createFile(temp.resolve("out")));

    assertThat(report)
        .extracting(VerifyReport::format, VerifyReport::outcome)
        .containsExactly(Format.UNKNOWN, Outcome.INCOMPLETE);
  }

  @Test
  void leadingZerosAreDamageOnlyInAFileThatIsNamedLikeATarget() throws Exception {
    assertThat(verify(Files.write(temp.resolve("a.h5"), new byte[4096])).outcome())
        .isEqualTo(Outcome.DAMAGED);
    assertThat(verify(Files.writeString(temp.resolve("a.bin"), "\0".repeat(4096) + "x")).outcome())
        .isEqualTo(Outcome.UNVERIFIED);
    assertThat(verify(Files.writeString(temp.resolve("b.nc"), "GRIB")).outcome())
        .isEqualTo(Outcome.UNVERIFIED);
  }

  @Test
  void pipesAndDevicesAreNeverOpened() throws Exception {
    Path store = Stores.array(temp.resolve("store"), "[3]", "[1]", "null");
    Command.of("mkfifo", temp.resolve("pipe"), store.resolve("0"), store.resolve(".zattrs"))
        .output();
    Files.createSymbolicLink(store.resolve("1"), Path.of("/dev/zero"));
    Files.createSymbolicLink(store.resolve("2"), store.resolve("2"));

    assertThat(findings(verify(temp.resolve("pipe")))).containsExactly("unreadable");
    assertThat(findings(verify(Path.of("/dev/zero")))).containsExactly("unreadable");
    assertThat(findings(verify(store)))
        .containsExactly(
            "unreadable", "unreadable [0] [0:1]", "unreadable [1] [1:2]", "unreadable [2] [2:3]");
  }

  @Test
  void aGroupThatLinksToItselfIsCheckedOnce() throws Exception {
    Path store = Stores.copy("pyramid", temp);
    Files.createSymbolicLink(store.resolve("again"), store);
    Files.createSymbolicLink(store.resolve("level"), store.resolve("0"));

    VerifyReport report = verify(store);

    assertThat(report)
        .extracting(VerifyReport::outcome, VerifyReport::arrays)
        .containsExactly(Outcome.INTACT, 2L);
  }

  @Test
  void chunkFoldersThatLinkToOneAnotherDoNotMultiply() throws Exception {
    int rank = 40;
    Path store =
        Stores.array(
            temp,
            Collections.nCopies(rank, 2).toString(),
            Collections.nCopies(rank, 1).toString(),
            "null");
    Files.createSymbolicLink(store.resolve("0"), store);
    Files.createSymbolicLink(store.resolve("1"), store);

    assertThat(verify(store).outcome()).isEqualTo(Outcome.UNVERIFIED);
  }

  @Test
  void groupsAreFollowedOnlySoDeep() throws Exception {
    Files.writeString(temp.resolve(".zgroup"), "{\"zarr_format\": 2}");
    Files.createDirectories(temp.resolve("g/".repeat(300)));

    assertThat(verify(temp).findings())
        .singleElement()
        .extracting(finding -> finding.kind().word())
        .isEqualTo("limit");
  }

  @Test
  void aVastEmptyArrayIsOneAbsentRunAndOneGap() throws Exception {
    Path store = Stores.array(temp, "[1000000000, 1000000000]", "[1, 1]", "null");

    assertThat(findings(verify(store)))
        .containsExactlyInAnyOrder(
            "absent-chunks [0, 0] [0:1000000000, 0:1000000000]",
            "gap [0:1000000000, 0:1000000000]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "[9000000000000000000, 9000000000000000000] | [1, 1] | UNVERIFIED",
        "[9000000000000000000, 9000000000000000000] | [9000000000000000000, 9000000000000000000] | UNVERIFIED",
        "[100000, 100000] | [100000, 100000] | UNVERIFIED",
        "[1e30, 4] | [2, 2] | DAMAGED",
        "[-4, 4] | [2, 2] | DAMAGED",
        "[4, 4] | [0, 2] | DAMAGED",
        "[4, 4] | [2] | DAMAGED"
      })
  void absurdSizesGetAFinding(String shape, String chunks, Outcome expected) throws Exception {
    Path store = Stores.array(temp, shape, chunks, GZIP);
    gzipZeros(store.resolve("0.0"), 1);

    VerifyReport report = SMALL.verify(store, VerifyOptions.DEFAULT);

    assertThat(report.outcome()).isEqualTo(expected);
    assertThat(findings(report)).noneMatch(found -> found.startsWith("internal-error"));
  }

  @Test
  void aBombIsStoppedAtTheChunksOwnSize() throws Exception {
    Path store = Stores.array(temp, "[100]", "[100]", GZIP);
    gzipZeros(store.resolve("0"), 64);

    assertThat(findings(SMALL.verify(store, VerifyOptions.DEFAULT)))
        .containsExactly("wrong-size [0] [0:100]");
  }

  @Test
  void aBombOfStringsIsStoppedAtTheMemoryLimit() throws Exception {
    Path store = strings("[100]");
    gzipZeros(store.resolve("0"), 64);

    assertThat(findings(SMALL.verify(store, VerifyOptions.DEFAULT)))
        .containsExactly("too-large [0] [0:100]");
  }

  @Test
  void stringsThatCompressVeryWellAreStillChecked() throws Exception {
    Path store = strings("[1000000]");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(store.resolve("0")))) {
      out.write(ByteBuffer.allocate(4_000_004).order(LITTLE_ENDIAN).putInt(1_000_000).array());
    }

    assertThat(SMALL.verify(store, VerifyOptions.DEFAULT).findings()).isEmpty();
  }

  @Test
  void plainChunksLargerThanMemoryAreStreamed() throws Exception {
    VerifyReport report = SMALL.verify(Stores.plainArray(temp, 1, 20 << 20), VerifyOptions.DEFAULT);

    assertThat(report)
        .extracting(VerifyReport::outcome, VerifyReport::bytesChecked)
        .containsExactly(Outcome.INTACT, 20L << 20);
  }

  @Test
  void endlessNestingAndHugeDocumentsAreUnverified() throws Exception {
    Path store = Stores.plainArray(temp, 1, 1);
    Files.writeString(store.resolve(".zattrs"), "{\"a\":" + "[".repeat(100_000));
    assertThat(findings(verify(store))).containsExactly("too-large");

    Stores.resize(store.resolve(".zattrs"), 1L << 40);
    assertThat(findings(verify(store))).containsExactly("too-large");
  }

  @Test
  void aNetcdfHeaderThatClaimsBillionsOfRecordsIsPromptlyDamaged() throws Exception {
    Path file = Stores.copy("wide.nc", temp);
    Stores.flip(file, 4);

    assertThat(findings(verify(file))).hasSize(2).allMatch(found -> found.startsWith("truncated"));
  }

  private Path strings(String shape) throws IOException {
    Path store = Stores.array(temp, shape, shape, GZIP);
    Stores.edit(
        store.resolve(".zarray"), "\"filters\": null", "\"filters\": [{\"id\": \"vlen-utf8\"}]");
    return store;
  }

  private static void gzipZeros(Path file, int mebibytes) throws IOException {
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
      for (int i = 0; i < mebibytes; i++) {
        out.write(new byte[1 << 20]);
      }
    }
  }
}
