package dev.chunkwatch.console.timeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LoaderTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  @AutoClose
  private final Loader<Integer> loader = new Loader<>(Duration.ZERO, Throwable::getMessage);

  private final AtomicInteger loads = new AtomicInteger();

  @Test
  void aValueIsReadOncePerVersionAndOutlivesAFailure() throws InterruptedException {
    for (int request = 0; request < 20; request++) {
      assertThat(loader.get("ada", "a", 1, loads::incrementAndGet, TIMEOUT).value()).isEqualTo(1);
    }
    Callable<Integer> failing =
        () -> {
          throw new IOException("no broker");
        };

    await()
        .until(
            () -> loader.get("ada", "a", 2, failing, TIMEOUT),
            new Loaded<>(1, "no broker")::equals);
    await()
        .until(
            () -> loader.get("ada", "a", 2, loads::incrementAndGet, TIMEOUT),
            new Loaded<>(2, null)::equals);
  }

  @Test
  void oneAskersFloodIsTurnedAwayAndNeitherDelaysNorEvictsAnothersValue()
      throws InterruptedException {
    Callable<Integer> endless =
        () -> {
          loads.incrementAndGet();
          new CountDownLatch(1).await();
          return 0;
        };
    assertThat(loader.get("bob", "kept", 1, () -> 7, TIMEOUT).value()).isEqualTo(7);
    for (int key = 0; key < 17; key++) {
      assertThat(loader.get("ada", key, 1, endless, Duration.ZERO))
          .isEqualTo(new Loaded<>(null, null));
    }
    for (int key = 17; key < 200; key++) {
      assertThat(loader.get("ada", key, 1, endless, Duration.ZERO).problem()).contains("busy");
    }

    assertThat(loader.get("bob", "kept", 1, endless, Duration.ZERO).value()).isEqualTo(7);
    assertThat(loader.get("bob", 0, 1, () -> 8, TIMEOUT).value()).isEqualTo(8);
    await().until(() -> loads.get() == 1);
  }
}
