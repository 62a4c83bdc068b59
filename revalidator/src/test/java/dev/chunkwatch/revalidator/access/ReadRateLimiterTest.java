package dev.chunkwatch.revalidator.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class ReadRateLimiterTest {
  @Test
  void threadsShareOneRate() throws InterruptedException {
    ReadRateLimiter rate = new ReadRateLimiter(1_000_000);
    Runnable reading =
        () -> {
          for (int i = 0; i < 10; i++) {
            rate.accept(20_000);
          }
        };
    long start = System.nanoTime();

    Thread other = new Thread(reading);
    other.start();
    reading.run();
    other.join();

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(340));
  }
}
