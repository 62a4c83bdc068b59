package dev.chunkwatch.schemas;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShellTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"/a/b.h5", "", "it's $(true) *", "a\033[201~\003b\n'\\fé", "a\u200eb\u009b"})
  void aShellGetsTheTextAndATerminalNothingToActOn(String text, @TempDir Path folder)
      throws IOException {
    String word = Shell.quote(text);
    Path script = Files.writeString(folder.resolve("script"), "printf %s " + word);

    assertThat(Command.of("bash", script).output()).isEqualTo(text);
    assertThat(word).doesNotContainPattern("[\\p{Cc}\\p{Cf}]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"s3://bucket/run/a.h5", "https://host/a.h5"})
  void aUrlIsSalvagedIntoTheWorkingFolder(String url) {
    assertThat(Shell.salvage(url)).endsWith(" -o ./a.salvaged.h5");
  }
}
