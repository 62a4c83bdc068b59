package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Tick;
import java.time.Instant;
import java.util.Map;

/**
 * One partition's time, as of its last tick. It runs only while ticks arrive: a gap in them is an
 * outage of the monitor or the broker, and must not run out any time-out.
 *
 * @param millis how long the partition has been ticking
 * @param tickTime what the last tick's own clock said
 * @param appendTime the timestamp of the last tick's record
 */
record LogClock(long millis, long tickTime, long appendTime, Map<String, String> settings) {
  static final LogClock START = new LogClock(0, 0, 0, Map.of());

  private static final long INTERVAL = Engine.TICK_INTERVAL.toMillis();
  private static final long MAX_GAP = 3 * INTERVAL;

  LogClock after(Tick tick, Instant appended) {
    long gap = tick.getTime().toEpochMilli() - tickTime;
    return new LogClock(
        millis + (gap < 0 || gap > MAX_GAP ? INTERVAL : gap),
        tick.getTime().toEpochMilli(),
        appended.toEpochMilli(),
        tick.getSettings());
  }

  /** The time of a record between this tick and the next. */
  long at(Instant appended) {
    return millis + Math.max(0, Math.min(INTERVAL, appended.toEpochMilli() - appendTime));
  }
}
