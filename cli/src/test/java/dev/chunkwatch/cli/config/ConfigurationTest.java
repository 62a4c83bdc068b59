package dev.chunkwatch.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigurationTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"UTF-8, \ufeff", "UTF-16LE, \ufeff", "UTF-16BE, \ufeff", "UTF-8, ''"})
  void aFileMayComeFromAnyEditor(Charset encoding, String mark) throws IOException {
    String text =
        "# ours\r\n\r\n  agent-lost.after =\t2 min  # slow network\r\n;old\rtopics.prefix=\"site\"";
    Path file = Files.writeString(folder.resolve("settings"), mark + text, encoding);
    Map<String, String> given = new HashMap<>();

    Configuration.read(file, given);

    assertThat(given).isEqualTo(Map.of("agent-lost.after", "2 min", "topics.prefix", "site"));
  }

  @ParameterizedTest
  @CsvSource({
    "unflushed.after=5m, the nearest is unflushed-swmr.after",
    "close-hang.after=60, not a duration",
    "open-storm.per-second=0, not a whole number",
    "revalidator.roots=scratch, not a list of absolute folders",
    "agent-lost.after 5s, not KEY=VALUE"
  })
  void aWrongLineIsNamed(String line, String reason) throws IOException {
    Path file = Files.writeString(folder.resolve("settings"), "\n" + line);

    assertThatThrownBy(() -> Configuration.read(file, new HashMap<>()))
        .hasMessageContainingAll("settings, line 2: ", reason);
  }

  @Test
  void theManualListsEverySettingWithItsStandard() throws IOException {
    String manual = Files.readString(Project.file("docs/settings.md"));

    for (Setting<?> setting : Configuration.known()) {
      String standard = setting.standard().isEmpty() ? "none" : "`" + setting.standard() + "`";
      assertThat(manual).contains("| `%s` | %s |".formatted(setting.key(), standard));
    }
  }
}
