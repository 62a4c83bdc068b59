package dev.chunkwatch.schemas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
  @ParameterizedTest
  @CsvSource({
    "90s, PT90S",
    "100ms, PT0.1S",
    "5 min, PT5M",
    "1h30m, PT90M",
    "1.5 Hours, PT90M",
    "30d, P30D",
    "1-12:00:00, PT36H",
    "00:05:00, PT5M",
    "PT5M, PT5M",
    "0, PT0S"
  })
  void durationsAreReadInTheirUsualSpellings(String text, Duration duration) {
    assertThat(Units.parseDuration(text)).isEqualTo(duration);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "5", "5:00", "-5s", "5 parsecs", "5s later", "1,5h", "PT-5S", "soon"})
  void anAmbiguousOrWrongDurationIsRefused(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Units.parseDuration(text))
        .withMessageContaining("such as 30s");
  }

  @ParameterizedTest
  @CsvSource({
    "4096, 4096",
    "4GiB, 4294967296",
    "4G, 4294967296",
    "500 MB, 500000000",
    "1.5k, 1536"
  })
  void sizesAreReadInTheirUsualSpellings(String text, long bytes) {
    assertThat(Units.parseBytes(text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @CsvSource({"640, 640 B", "655360, 640.0 KiB", "21626880, 20.6 MiB"})
  void sizesAreShownInBinaryUnits(long bytes, String text) {
    assertThat(Units.bytes(bytes)).isEqualTo(text);
  }
}
