package dev.chunkwatch.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigurationTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"\ufeff", ""})
  void aFileMayHaveAByteOrderMarkAndAnyLineEnds(String mark) throws IOException {
    String text =
        "# ours\r\n\r\n  agent-lost.after =\t2 min  # slow network\r\n;old\rtopics.prefix=\"site\"";
    Path file = Files.writeString(folder.resolve("settings"), mark + text);
    Map<String, String> given = new HashMap<>();

    SettingsReader.read(file, given);

    assertThat(given).isEqualTo(Map.of("agent-lost.after", "2 min", "topics.prefix", "site"));
  }

  @ParameterizedTest
  @CsvSource({
    "unflushed.after=5m, the nearest is unflushed-swmr.after",
    "close-hang.after=60, not a duration",
    "open-storm.per-second=0, not a whole number",
    "revalidator.roots=scratch, not a list of absolute folders",
    "agent-lost.after 5s, not KEY=VALUE",
    "CLOSE-HANG.AFTER=5s, the nearest is close-hang.after",
    "notify.ops.ulr=x, the nearest is notify.ops.url",
    "notfy.ops.type=slack, the nearest is notify.ops.type",
    "notify.type=slack, is not notify.NAME.KEY",
    "notify.a.b.type=slack, is not notify.NAME.KEY",
    "notify.ops.kind=missing-clos, names a kind that is none of",
    "notify.ops.path=scratch, must start with /",
    "notify.ops.timeout=1h, at most 2 min",
    "notify.ops.job=run #2, or else quote the value"
  })
  void aWrongLineIsNamed(String line, String reason) throws IOException {
    Path file = Files.writeString(folder.resolve("settings"), "\n" + line);

    assertThatThrownBy(() -> SettingsReader.read(file, new HashMap<>()))
        .hasMessageContainingAll("settings, line 2: ", reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          notify.a.url=http://h/a;b=c#d ; ours | http://h/a;b=c#d
          notify.a.job = "run #2; b"  # "x"    | run #2; b
          notify.a.job = 'a ; b'               | a ; b
          notify.a.job = #2                    | #2
          notify.a.job = a#2 ## ours           | a#2
          close-hang.after = 2 min #slow       | 2 min
          revalidator.roots = # none           | ``
          """)
  void aCommentIsToldFromAValue(String line, String value) throws IOException {
    Map<String, String> given = new HashMap<>();

    SettingsReader.read(Files.writeString(folder.resolve("settings"), line), given);

    assertThat(given.values()).containsExactly(value);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "https://hooks.example/S3CRET",
        "https://hooks.example/?token=S3CRET",
        "whsec_S3CRET=",
        "notify.a.secret whsec_S3CRET=",
        "notify.a.url: https://hooks.example/S3CRET?a=b",
        "notify.a.uri=https://hooks.example/S3CRET"
      })
  void aSecretOutOfItsPlaceIsNotRepeated(String line) {
    assertThatThrownBy(() -> SettingsReader.assign(line, new HashMap<>()))
        .hasMessageNotContaining("S3CRET");
  }

  @Test
  void noSettingOfADestinationRepeatsWhatItRefuses() {
    List<Throwable> refusals = new ArrayList<>();
    for (Setting<?> setting : AlertDestinations.settingsOf("a")) {
      Throwable refusal =
          catchThrowable(() -> SettingsReader.assign(setting.key() + "=a S3CRET", new HashMap<>()));
      // One that takes any text refuses nothing.
      if (refusal != null) {
        refusals.add(refusal);
        assertThat(refusal)
            .hasMessageContaining(setting.key())
            .hasMessageNotContaining("S3CRET")
            .hasNoCause();
      }
    }
    assertThat(refusals).isNotEmpty();
  }

  @Test
  void theManualListsEverySettingWithItsDefault() throws IOException {
    String manual = Files.readString(Project.file("docs/settings.md"));

    for (Setting<?> setting :
        Stream.concat(Configuration.known().stream(), AlertDestinations.settingsOf("NAME").stream())
            .toList()) {
      String defaultValue =
          setting.defaultValue().isEmpty() ? "none" : "`" + setting.defaultValue() + "`";
      assertThat(manual).contains("| `%s` | %s |".formatted(setting.key(), defaultValue));
    }
  }
}
