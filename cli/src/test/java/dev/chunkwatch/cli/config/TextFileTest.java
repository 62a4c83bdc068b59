package dev.chunkwatch.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.cli.terminal.Refusal;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextFileTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "ISO-8859-1, line 2 is not UTF-8",
    "UTF-16, line 1 is not UTF-8",
    "x-UTF-16LE-BOM, line 1 is not UTF-8"
  })
  void anotherEncodingIsRefusedWithTheFileTheCauseAndTheRemedy(Charset encoding, String cause)
      throws IOException {
    Path file = Files.writeString(folder.resolve("secret"), "first\nS3CRET café\n", encoding);

    assertThatThrownBy(() -> TextFile.read(file, "secret"))
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll(file.toString(), cause, "save the file as UTF-8")
        .hasMessageNotContaining("S3CRET");
  }

  @Test
  void utf16WithoutAByteOrderMarkIsRefusedToo() throws IOException {
    Path file = Files.writeString(folder.resolve("settings"), "a=b\n", StandardCharsets.UTF_16LE);

    assertThatThrownBy(() -> TextFile.read(file, "settings"))
        .hasMessageContainingAll(file.toString(), "zero bytes", "save the file as UTF-8");
  }

  @Test
  void aClientFileWithAByteOrderMarkAndCrlfReadsLikeACleanOne() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("client"), "\ufeffbootstrap.servers=a:1\r\nclient.id=café\r\n");

    assertThat(ClientFile.read(file))
        .isEqualTo(Map.of("bootstrap.servers", "a:1", "client.id", "café"));
  }

  @Test
  void aClientFileWithABrokenEscapeIsNamed() throws IOException {
    Path file = Files.writeString(folder.resolve("client"), "bootstrap.servers=a:1\nx=c:\\users\n");

    assertThatThrownBy(() -> ClientFile.read(file))
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll(file.toString(), "write each backslash twice");
  }
}
