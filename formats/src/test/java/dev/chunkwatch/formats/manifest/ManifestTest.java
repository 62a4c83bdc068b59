package dev.chunkwatch.formats.manifest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.formats.sort.SortedLines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManifestTest {
  /** Enough to fill the reader's buffer several times. */
  private static final List<String> ENTRIES =
      IntStream.range(1000, 2000)
          .mapToObj(i -> ManifestEntry.of(ManifestEntry.DOCUMENT, "key" + i, i, "0000abcd").line())
          .toList();

  @TempDir Path temp;
  private String clean;

  @BeforeEach
  void write() throws IOException {
    try (ManifestWriter writer = ManifestWriter.create(temp.resolve("clean"))) {
      for (String target : List.of("a.zarr", "é.zarr")) {
        writer.startTarget(target, true);
        for (String entry : ENTRIES) {
          writer.write(entry);
        }
      }
      writer.commit();
    }
    clean = Files.readString(temp.resolve("clean"));
  }

  @Test
  void lineEndsAndAByteOrderMarkMakeNoDifference() throws IOException {
    String crlf = clean.replace("\n", "\r\n");
    String mixed = clean.replace("sound\n", "sound \r\n");

    for (String text :
        List.of(clean, crlf, mixed, clean.strip(), "\ufeff" + crlf.strip(), crlf + "\r\n")) {
      try (Manifest manifest = open(text)) {
        assertThat(manifest.targets()).containsExactly("a.zarr", "é.zarr");
        assertThat(entries(manifest, "é.zarr")).isEqualTo(ENTRIES);
        assertThat(entries(manifest, "a.zarr")).isEqualTo(ENTRIES);
      }
    }
  }

  @Test
  void aManifestThatIsCutAnywhereInItsLastLinesIsRefused() {
    for (String whole : List.of(clean.strip(), clean.replace("\n", "\r\n").strip())) {
      for (int lost = 1; lost < 60; lost++) {
        assertRefused(whole.substring(0, whole.length() - lost));
      }
    }
  }

  @Test
  void aLineThatIsLostChangedOrAddedAfterTheEndIsRefused() {
    assertRefused(clean.replace(ENTRIES.get(5) + "\n", ""));
    assertRefused(clean.replaceFirst("0000abcd", "0000abce"));
    assertRefused(clean + ENTRIES.get(0));
  }

  @Test
  void onlyAnotherVersionNumberIsCalledAnotherVersion() {
    assertThatThrownBy(() -> open(clean.replaceFirst("\t2", "\t3")))
        .hasMessageContaining("version");
    assertRefused(clean.replace('\n', '\r'));
  }

  private void assertRefused(String text) {
    assertThatThrownBy(() -> open(text)).hasMessageContaining("cut short or changed");
  }

  private Manifest open(String text) throws IOException {
    return Manifest.open(Files.writeString(temp.resolve("copy"), text));
  }

  private static List<String> entries(Manifest manifest, String target) throws IOException {
    List<String> lines = new ArrayList<>();
    SortedLines.Cursor cursor = manifest.entries(target);
    for (String line = cursor.next(); line != null; line = cursor.next()) {
      lines.add(line);
    }
    return lines;
  }
}
