package dev.chunkwatch.formats.zarr;

import static dev.chunkwatch.formats.Stores.findings;
import static dev.chunkwatch.formats.Stores.verify;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.Stores;
import dev.chunkwatch.formats.TargetSearch;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ZarrTest {
  @TempDir Path temp;

  static List<Path> arrays() throws IOException {
    return Stores.in("arrays");
  }

  @ParameterizedTest
  @MethodSource("arrays")
  void everyCodecAndTypeIsIntactUntilItsLastChunkIsHalved(Path original) throws Exception {
    VerifyReport healthy = verify(original);
    assertThat(healthy.findings()).isEmpty();
    assertThat(healthy.arrays()).isEqualTo(1);
    assertThat(healthy.chunks()).isEqualTo(6);

    Path store = Stores.copy("arrays/" + original.getFileName(), temp);
    Path last =
        Stream.of("2.1", "2/1", "c.2.1", "c/2/1")
            .map(store::resolve)
            .filter(Files::exists)
            .findFirst()
            .orElseThrow();
    Stores.resize(last, Files.size(last) / 2);

    assertThat(verify(store).findings())
        .isNotEmpty()
        .allMatch(
            found -> found.outcome() == Outcome.DAMAGED && found.chunk().equals(List.of(2L, 1L)));
  }

  @ParameterizedTest
  @CsvSource({
    "scalar-v2, ZARR2, 1, 1",
    "scalar-v3, ZARR3, 1, 1",
    "dataset-v2, ZARR2, 3, 10",
    "dataset-v3, ZARR3, 3, 10",
    "tree-v2, ZARR2, 7, 7",
    "tree-v3, ZARR3, 7, 7",
    "pyramid, ZARR3, 2, 2",
    "store.zip, ZARR3, 1, 6",
    "rewritten.zip, ZARR2, 1, 8"
  })
  void healthyStoresHaveNoFindings(String name, Format format, long arrays, long chunks)
      throws Exception {
    VerifyReport report = verify(Stores.get(name));

    assertThat(report.findings()).isEmpty();
    assertThat(report)
        .extracting(VerifyReport::format, VerifyReport::arrays, VerifyReport::chunks)
        .containsExactly(format, arrays, chunks);
    assertThat(report.explanation()).contains("can only be caught live");
  }

  @ParameterizedTest
  @CsvSource({
    "zarr3-gzip, true", "zarr3-zstd-checksum, true", "zarr3-crc32c, true", "zarr2-fletcher32, true",
    "zarr3-sharded-twice, true", "zarr3-zstd, false", "zarr3-blosc, false", "zarr3-sharded, false"
  })
  void onlyAChecksumVouchesForData(String name, boolean checksummed) throws Exception {
    VerifyReport report = verify(Stores.get("arrays/" + name));

    assertThat(report.bytesChecked()).isPositive();
    assertThat(report.bytesVouched() == report.bytesChecked()).isEqualTo(checksummed);
  }

  @Test
  void fletcher32DoesNotVouchForAWipedChunk() throws Exception {
    Path store = Stores.array(temp, "[4]", "[2]", "{\"id\": \"fletcher32\"}");
    Files.write(store.resolve("0"), new byte[] {1, 2, 2, 1, 2, 1});
    Files.write(store.resolve("1"), new byte[6]);

    VerifyReport report = verify(store);

    assertThat(report.findings()).isEmpty();
    assertThat(report.bytesChecked()).isEqualTo(12);
    assertThat(report.bytesVouched()).isEqualTo(6);
  }

  @ParameterizedTest
  @CsvSource({
    "latin-1, ISO-8859-1, INTACT",
    "UTF_16, UTF-16, INTACT",
    "utf-8, ISO-8859-1, DAMAGED",
    "ascii, UTF-8, DAMAGED",
    "cp1252, ISO-8859-1, UNVERIFIED"
  })
  void jsonChunksAreReadInTheStatedEncoding(String stated, String actual, Outcome outcome)
      throws Exception {
    Path store = jsonArray(stated);
    Files.writeString(store.resolve("0"), "[\"wörd\",\"|O\",[1]]", Charset.forName(actual));

    assertThat(verify(store).outcome()).isEqualTo(outcome);
  }

  @Test
  void aJsonChunkThatIsNestedTooDeeplyIsUnverified() throws Exception {
    Path store = jsonArray("utf-8");
    Files.writeString(store.resolve("0"), "[".repeat(2001) + "]".repeat(2000) + ",\"|O\",[1]]");

    assertThat(verify(store).outcome()).isEqualTo(Outcome.UNVERIFIED);
  }

  private Path jsonArray(String encoding) throws IOException {
    Path store = Stores.array(temp, "[1]", "[1]", "null");
    Stores.edit(store.resolve(".zarray"), "u1", "O");
    Stores.edit(
        store.resolve(".zarray"),
        "\"filters\": null",
        "\"filters\": [{\"id\": \"json2\", \"encoding\": \"" + encoding + "\"}]");
    return store;
  }

  @Test
  void everyBadChunkIsNamedWithTheElementsItCovers() throws Exception {
    Path store = Stores.copy("dataset-v2", temp);
    Stores.resize(store.resolve("temperature/0.1"), 0);
    Stores.resize(store.resolve("temperature/2.0"), 20);
    Stores.resize(store.resolve("time/1"), 3);

    VerifyReport report = verify(store);

    assertThat(report.outcome()).isEqualTo(Outcome.DAMAGED);
    assertThat(findings(report))
        .containsExactly(
            "empty-chunk temperature [0, 1] [0:4, 6:10]",
            "undecodable temperature [2, 0] [8:12, 0:6]",
            "undecodable time [1] [4:8]");
  }

  @Test
  void aChunkThatDecodesToAnotherSizeIsDamaged() throws Exception {
    Path store = Stores.copy("dataset-v2", temp);
    Files.copy(store.resolve("time/0"), store.resolve("x/0"), StandardCopyOption.REPLACE_EXISTING);
    Files.copy(
        store.resolve("temperature/0.0"),
        store.resolve("time/2"),
        StandardCopyOption.REPLACE_EXISTING);

    assertThat(findings(verify(store)))
        .containsExactly("wrong-size time [2] [8:12]", "wrong-size x [0] [0:10]");
  }

  @Test
  void aBadInnerChunkIsNamedInTheArraysOwnAxes() throws Exception {
    Path store = Stores.copy("arrays/tensorstore-transposed-shards", temp);
    Stores.flip(store.resolve("c/1/1"), 0);

    assertThat(findings(verify(store))).containsExactly("undecodable [1, 1] [4:6, 6:9]");
  }

  @Test
  void aBadShardIndexCondemnsTheWholeShard() throws Exception {
    Path store = Stores.copy("arrays/zarr3-sharded", temp);
    Stores.flip(store.resolve("c/1/0"), -10);

    assertThat(findings(verify(store))).containsExactly("checksum-mismatch [1, 0] [4:8, 0:6]");
  }

  @Test
  void absentChunksAreRangesThatOnlyMatterWhenAllAreRequired() throws Exception {
    Path store = Stores.array(temp, "[10, 7]", "[2, 2]", "null");
    Files.write(store.resolve("0.1"), new byte[4]);
    Files.write(store.resolve("3.2"), new byte[4]);

    VerifyReport report = verify(store);

    assertThat(report.outcome()).isEqualTo(Outcome.INTACT);
    assertThat(findings(report))
        .containsExactly(
            "absent-chunks [0, 0] [0:2, 0:2]",
            "absent-chunks [0, 2] [0:2, 4:7]",
            "absent-chunks [1, 0] [2:6, 0:7]",
            "absent-chunks [3, 0] [6:8, 0:4]",
            "absent-chunks [3, 3] [6:8, 6:7]",
            "absent-chunks [4, 0] [8:10, 0:7]");
    assertThat(verify(store, VerifyOptions.DEFAULT.withRequireAllChunks(true)).outcome())
        .isEqualTo(Outcome.INCOMPLETE);
  }

  @Test
  void absentInnerChunksCountOnlyWithinTheArray() throws Exception {
    VerifyReport report =
        verify(Stores.get("sparse-shards"), VerifyOptions.DEFAULT.withRequireAllChunks(true));

    assertThat(report.outcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(findings(report)).containsExactly("absent-chunks [0] [2:4]");
  }

  @ParameterizedTest
  @CsvSource({
    "stale-v2, stale-consolidated",
    "stale-v3, stale-consolidated",
    "uneven-v2, out-of-step",
    "uneven-v3, out-of-step"
  })
  void anAppendThatStoppedHalfwayIsIncomplete(String name, String kind) throws Exception {
    VerifyReport report = verify(Stores.get(name));

    assertThat(report.outcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(findings(report))
        .contains(kind + " temperature")
        .allMatch(found -> found.startsWith(kind));
  }

  @ParameterizedTest
  @ValueSource(strings = {"dataset-v2", "dataset-v3"})
  void consolidatedMetadataMustListExactlyTheArraysThatAreThere(String name) throws Exception {
    Path store = Stores.copy(name, temp);
    Files.move(store.resolve("temperature"), store.resolve("renamed"));

    assertThat(findings(verify(store)))
        .containsExactly("stale-consolidated renamed", "stale-consolidated temperature");
  }

  @ParameterizedTest
  @CsvSource({"dataset-v2, .zarray", "dataset-v2, .zattrs", "dataset-v3, zarr.json"})
  void unparsableMetadataIsDamageAndTheOtherArraysAreStillChecked(String name, String document)
      throws Exception {
    Path store = Stores.copy(name, temp);
    Stores.resize(store.resolve("time").resolve(document), 9);

    VerifyReport report = verify(store);

    assertThat(report.outcome()).isEqualTo(Outcome.DAMAGED);
    assertThat(findings(report)).containsExactly("bad-metadata time");
    assertThat(report.chunks()).isGreaterThanOrEqualTo(7);
  }

  @ParameterizedTest
  @CsvSource({"uneven-v2, .zarray", "uneven-v3, zarr.json"})
  void chunksWhoseMetadataIsGoneMakeAStoreIncomplete(String name, String document)
      throws Exception {
    Path store = Stores.copy(name, temp);
    Files.delete(store.resolve("time").resolve(document));

    assertThat(findings(verify(store))).containsExactly("missing-metadata time");
  }

  @Test
  void aTemporaryFileMattersOnlyWhileItsChunkIsAbsent() throws Exception {
    Path store = Stores.copy("arrays/zarr3-zstd", temp);
    Files.copy(store.resolve("c/1/1"), store.resolve("c/1/1." + "0a".repeat(16) + ".partial"));
    VerifyReport replaced = verify(store);
    Files.delete(store.resolve("c/1/1"));
    VerifyReport lost = verify(store);

    assertThat(replaced.outcome()).isEqualTo(Outcome.INTACT);
    assertThat(findings(replaced)).containsExactly("temporary-file");
    assertThat(lost.outcome()).isEqualTo(Outcome.INCOMPLETE);
  }

  @Test
  void chunksThatNoKeyReachesAreNotPassedOver() throws Exception {
    Path store = Stores.copy("arrays/zarr3-dotted", temp);
    Stores.edit(store.resolve("zarr.json"), "\"\\.\"", "\"/\"");

    VerifyReport report = verify(store);

    assertThat(report.outcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(findings(report)).containsExactly("wrong-separator");
    assertThat(report.findings().get(0).detail()).contains("to \".\" in its zarr.json");
    assertThat(report.chunks()).isEqualTo(verify(Stores.get("arrays/zarr3-dotted")).chunks());
  }

  @Test
  void nestedChunksAreFoundWhenOldMetadataNamesNoSeparator() throws Exception {
    Path store = Stores.copy("arrays/zarr2-nested", temp);
    Stores.edit(store.resolve(".zarray"), "\"dimension_separator\": \"/\",", "");
    Command.of("rm", "-r", store.resolve("0")).output();

    VerifyReport report = verify(store);

    assertThat(report.outcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(report.findings().get(0).detail()).contains("set dimension_separator to \"/\"");
    assertThat(report.chunks()).isEqualTo(4);
  }

  @Test
  void aStoreThatLostOnlyItsRootIsOneTargetWhoseArraysAreWhole() throws Exception {
    Path store = Files.move(Stores.copy("dataset-v2", temp), temp.resolve("copy"));
    Command.of("find", store, "-maxdepth", "1", "-name", ".z*", "-delete").output();

    VerifyReport report = verify(store);

    assertThat(TargetSearch.under(temp)).containsExactly(store);
    assertThat(findings(report)).containsExactly("missing-metadata");
    assertThat(report.findings().get(0).detail()).contains("no .zgroup");
    assertThat(report.explanation()).contains("arrays themselves are whole");
  }

  @Test
  void aFolderOfSeparateArraysIsNoStore() throws Exception {
    Path first = Stores.plainArray(temp.resolve("first"), 1, 8);
    Path second = Stores.plainArray(temp.resolve("second"), 1, 8);

    assertThat(TargetSearch.under(temp)).containsExactly(first, second);
  }

  @Test
  void anUnknownCodecIsUnverifiedAndTheCompressionAroundItIsStillChecked() throws Exception {
    Path store = Stores.copy("pickled", temp);
    assertThat(verify(store).outcome()).isEqualTo(Outcome.UNVERIFIED);
    Stores.resize(store.resolve("0.0"), 30);

    assertThat(findings(verify(store)))
        .containsExactly("undecodable [0, 0] [0:4, 0:6]", "unsupported-codec");
  }

  @Test
  void aChangedByteInAZipFileFailsItsChecksum() throws Exception {
    Path zip = temp.resolve("deflated.zip");
    Path array = Stores.get("arrays/zarr2-plain");
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(zip))) {
      out.setLevel(0);
      for (String name : List.of("0.0", ".zarray")) {
        out.putNextEntry(new ZipEntry("inner.zarr/" + name));
        Files.copy(array.resolve(name), out);
      }
    }
    assertThat(verify(zip).outcome()).isEqualTo(Outcome.INTACT);
    Stores.flip(zip, 80);

    assertThat(findings(verify(zip))).first().isEqualTo("bad-zip inner.zarr [0, 0] [0:4, 0:6]");
  }

  @Test
  void aZipFileThatJavaCannotUnpackIsUnverifiedAndNotDamaged() throws Exception {
    assertThat(findings(verify(Stores.get("bzip2.zip")))).containsExactly("unsupported-feature");
  }

  @Test
  void aStoreCopiedWithoutItsDotFilesIsFoundAndIncomplete() throws Exception {
    Path store = Files.move(Stores.copy("dataset-v2", temp), temp.resolve("copy.zarr"));
    Command.of("find", store, "-name", ".z*", "-delete").output();

    assertThat(TargetSearch.under(temp)).containsExactly(store);
    assertThat(findings(verify(store))).containsExactly("missing-metadata");
  }

  @Test
  void aZipFileThatWasNeverClosedIsDamaged() throws Exception {
    Path zip = Stores.copy("store.zip", temp);
    Stores.resize(zip, Files.size(zip) / 2);

    VerifyReport report = verify(zip);

    assertThat(report.format()).isEqualTo(Format.ZARR3);
    assertThat(findings(report)).containsExactly("bad-zip");
  }
}
