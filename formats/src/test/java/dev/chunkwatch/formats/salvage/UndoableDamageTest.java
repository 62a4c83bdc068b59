package dev.chunkwatch.formats.salvage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.codec.Lookup3;
import dev.chunkwatch.formats.plugin.transfer.TextModeTransfer;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Text-mode transfers, hit signatures, shards without an index, and files that were cleared. */
class UndoableDamageTest {
  private static final String SCRIPT = "salvage/undoable.py";
  private static final SalvageOptions OPTIONS = new SalvageOptions(true, true);

  @TempDir static Path files;
  @TempDir Path temp;

  @BeforeAll
  static void write() {
    Salvages.script(Python.CURRENT, SCRIPT, "write").in(files).output();
  }

  @Test
  void aConversionThatLostNothingGivesTheOriginalBytes() throws IOException {
    for (String name : List.of("cdf1.nc", "cdf2.nc", "cdf5.nc", "nc4.nc", "block.h5")) {
      assertUndone(name, UndoableDamageTest::expand);
    }
    assertUndone("small.h5", UndoableDamageTest::expandLone);
    assertUndone("small.h5", UndoableDamageTest::shrink);
  }

  @Test
  void aLossyConversionIsNamedAndNothingIsCalledRecovered() throws Exception {
    for (Path file :
        List.of(
            changed("nc4.nc", UndoableDamageTest::shrink),
            changed("nc4.nc", UndoableDamageTest::expandLone),
            changed("nc4.nc", text -> text.replace('\n', '\r')),
            changed("cdf1.nc", UndoableDamageTest::expandLone))) {
      assertThat(salvage(file, "out").nothingBecause()).contains("cannot be undone", "binary mode");
    }
    SalvageReport shrunk = salvage(changed("cdf1.nc", UndoableDamageTest::shrink), "out");
    assertThat(shrunk.notes()).anyMatch(note -> note.contains("cannot be undone"));
    assertThat(shrunk.datasets().get(0).recovered().chunks()).isZero();
  }

  @Test
  void theLibrariesReadWhatWasUndoneOrRebuilt() throws Exception {
    Files.createDirectory(temp.resolve("out"));
    List<String> expected = new ArrayList<>();
    for (String name : List.of("cdf1.nc", "nc4.nc")) {
      assertThat(salvage(changed(name, UndoableDamageTest::expand), "out/sent-" + name).means())
          .contains(SalvageReport.Means.TEXT_MODE);
      expected.add("sent-" + name + " 300");
    }
    for (String name : List.of("cdf1.nc", "cdf2.nc", "cdf5.nc")) {
      salvage(changed(name, text -> "X" + text.substring(1)), "out/letter-" + name);
      char other = name.equals("cdf1.nc") ? '\5' : '\1';
      salvage(changed(name, text -> "CDF" + other + text.substring(4)), "out/version-" + name);
      expected.addAll(List.of("letter-" + name + " 300", "version-" + name + " 300"));
    }
    for (String codec : List.of("zstd", "gzip", "blosc", "summed", "plain")) {
      assertThat(copyStore(codec)).containsExactly(" inferred 16:28,0:16", " lost 28:32,0:16");
      expected.add(codec + ".zarr 28");
    }
    assertThat(copyStore("tiles")).containsExactly(" inferred 16:32,0:16");
    assertThat(copyStore("first")).containsExactly(" inferred 16:32,0:16");
    assertThat(copyStore("alone"))
        .as("no shard shows the order")
        .containsExactly(" lost 0:16,0:16");
    assertThat(copyStore("hit")).containsExactly(" recovered 20:32,0:16", " lost 16:20,0:16");
    assertThat(copyStore("v2")).containsExactly(" lost 16:32,0:16");
    assertThat(salvage(files.resolve("v2.zarr"), "again.zarr").notes())
        .anyMatch(note -> note.startsWith("lost values of the array read as 0"));
    expected.addAll(
        List.of("tiles.zarr 32", "first.zarr 32", "alone.zarr 0", "hit.zarr 28", "v2.zarr 16"));

    assertThat(Salvages.script(Python.CURRENT, SCRIPT, "check").in(temp).output().lines())
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void aFileThatWasCutByClearingItsFlagsSaysSo() throws Exception {
    for (String name : List.of("fresh-killed.h5", "swmr-killed.h5")) {
      byte[] bytes = Files.readAllBytes(files.resolve(name));
      ByteBuffer superblock = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
      int end = (int) superblock.getLong(28);
      Path onlyCut = Files.write(temp.resolve("cut-" + name), Arrays.copyOf(bytes, end));
      superblock.put(11, (byte) 0).putInt(44, Lookup3.hash(bytes, 0, 44));
      Path cleared = Files.write(temp.resolve(name), Arrays.copyOf(bytes, end));

      assertThat(salvage(cleared, "out").nothingBecause()).contains("h5clear -s");
      assertThat(salvage(onlyCut, "out").nothingBecause()).doesNotContain("h5clear");
      assertThat(temp.resolve("out")).doesNotExist();
    }
  }

  private static String expand(String bytes) {
    return bytes.replace("\n", "\r\n");
  }

  private static String expandLone(String bytes) {
    return bytes.replaceAll("(?<!\r)\n", "\r\n");
  }

  private static String shrink(String bytes) {
    return bytes.replace("\r\n", "\n");
  }

  private void assertUndone(String name, UnaryOperator<String> change) throws IOException {
    try (ByteSource sent = Location.of(changed(name, change)).open();
        ByteSource sound = Location.of(files.resolve(name)).open()) {
      ByteSource original = TextModeTransfer.detect(sent).orElseThrow().original().orElseThrow();
      ByteBuffer bytes = ByteBuffer.allocate((int) original.size());
      original.read(0, bytes);
      assertThat(files.resolve(name)).hasBinaryContent(bytes.array());
      assertThat(TextModeTransfer.detect(sound)).isEmpty();
    }
  }

  private Path changed(String name, UnaryOperator<String> change) throws IOException {
    String bytes = change.apply(Files.readString(files.resolve(name), ISO_8859_1));
    return Files.writeString(Files.createTempFile(temp, "", name), bytes, ISO_8859_1);
  }

  private List<String> copyStore(String name) throws Exception {
    return Salvages.brief(salvage(files.resolve(name + ".zarr"), "out/" + name + ".zarr"));
  }

  private SalvageReport salvage(Path target, String out) throws Exception {
    return Salvager.salvage(
        Location.of(target), temp.resolve(out), SalvageHints.NONE, OPTIONS, work -> {});
  }
}
