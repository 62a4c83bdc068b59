package dev.chunkwatch.cli.process;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.utils.Time;
import org.junit.jupiter.api.Test;

class KafkaClockTest {
  private final SetClock system = new SetClock();
  private final KafkaClock clock = new KafkaClock(system);

  @Test
  void itFollowsTheTimeOfDayForwards() {
    system.sleep(1000);
    assertThat(clock.milliseconds()).isEqualTo(system.millis);
    system.millis += 3_600_000;
    assertThat(clock.milliseconds()).isEqualTo(system.millis);
  }

  @Test
  void afterAStepBackItGoesOnSlowerUntilItIsRightAgain() {
    long before = clock.milliseconds();

    system.millis -= 60_000;
    system.sleep(1000);
    assertThat(clock.milliseconds()).isEqualTo(before + 900);
    system.sleep(600_000);
    assertThat(clock.milliseconds()).isEqualTo(system.millis);
  }

  private static final class SetClock implements Time {
    long millis = 1_800_000_000_000L;
    private long nanos;

    @Override
    public long milliseconds() {
      return millis;
    }

    @Override
    public long nanoseconds() {
      return nanos;
    }

    @Override
    public void sleep(long duration) {
      millis += duration;
      nanos += duration * 1_000_000;
    }
  }
}
