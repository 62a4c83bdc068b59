package dev.chunkwatch.cli.process;

import java.lang.reflect.Field;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.Time;
import org.slf4j.LoggerFactory;

/**
 * The time of day for Kafka's broker, clients and Streams, which never goes back. They time their
 * heartbeats, polls, commits and our ticks by it, so they would all stall after the system clock is
 * set back. This clock instead runs 10% slower until the system clock has caught up.
 */
public final class KafkaClock implements Time {
  private static final double RATE_WHILE_AHEAD = 0.9;

  private final Time system;
  private volatile Reading lastReal;

  private record Reading(long millis, long nanos) {}

  KafkaClock(Time system) {
    this.system = system;
    lastReal = new Reading(system.milliseconds(), system.nanoseconds());
  }

  /**
   * Replaces {@link Time#SYSTEM}. Call it before any Kafka class is used. Its clients take no other
   * clock, and only {@code Unsafe} can set a constant.
   */
  public static synchronized void install() {
    try {
      Field constant = Time.class.getField("SYSTEM");
      Time system = (Time) constant.get(null);
      if (system instanceof KafkaClock) {
        return;
      }
      Class<?> type = Class.forName("sun.misc.Unsafe");
      Field instance = type.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      Object unsafe = instance.get(null);
      type.getMethod("putObjectVolatile", Object.class, long.class, Object.class)
          .invoke(
              unsafe,
              type.getMethod("staticFieldBase", Field.class).invoke(unsafe, constant),
              type.getMethod("staticFieldOffset", Field.class).invoke(unsafe, constant),
              new KafkaClock(system));
    } catch (ReflectiveOperationException e) {
      LoggerFactory.getLogger(KafkaClock.class).debug("Kafka keeps the system's clock", e);
    }
  }

  @Override
  public long milliseconds() {
    Reading last = lastReal;
    long nanos = system.nanoseconds();
    long millis = system.milliseconds();
    long since = TimeUnit.NANOSECONDS.toMillis(nanos - last.nanos());
    long earliest = last.millis() + (long) (since * RATE_WHILE_AHEAD);
    if (millis < earliest) {
      return earliest;
    }
    if (millis != last.millis()) {
      lastReal = new Reading(millis, nanos);
    }
    return millis;
  }

  @Override
  public long nanoseconds() {
    return system.nanoseconds();
  }

  @Override
  public void sleep(long millis) {
    system.sleep(millis);
  }
}
