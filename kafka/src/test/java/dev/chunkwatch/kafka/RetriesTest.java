package dev.chunkwatch.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetriesTest {
  private static final RetryPolicy POLICY =
      new RetryPolicy(Duration.ofSeconds(4), Duration.ofSeconds(60));

  @ParameterizedTest
  @CsvSource({"1, 4, 5", "2, 8, 10", "4, 32, 40", "5, 60, 75", "2147483647, 60, 75"})
  void theDelayDoublesUpToItsMaximumWithAQuarterOfJitter(int failures, int min, int max) {
    assertThat(POLICY.delay(failures)).isBetween(Duration.ofSeconds(min), Duration.ofSeconds(max));
  }

  @Test
  void aSuccessStartsTheDelaysOver() {
    Retries retries = new Retries(POLICY, "test");
    retries.failed("down");
    assertThat(retries.failed("down")).isGreaterThanOrEqualTo(Duration.ofSeconds(8));

    retries.succeeded();

    assertThat(retries.failed("down")).isLessThanOrEqualTo(Duration.ofSeconds(5));
  }
}
