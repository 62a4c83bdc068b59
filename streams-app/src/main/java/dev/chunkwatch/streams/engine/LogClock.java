package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Tick;
import java.time.Instant;
import java.util.Map;

/**
 * One partition's time, as of its last tick. It runs only while ticks arrive: a gap in them is an
 * outage of the monitor or the broker, and must not run out any time-out. The exception is a rest,
 * a gap that the tick before it has announced. Through that, time runs by the broker's clock.
 *
 * @param millis how long the partition has been ticking
 * @param tickTime what the last tick's own clock said
 * @param appendTime the timestamp of the last tick's record
 * @param rest how long a rest that tick has announced; 0 for none
 */
record LogClock(
    long millis, long tickTime, long appendTime, long rest, Map<String, String> settings) {
  static final LogClock START = new LogClock(0, 0, 0, 0, Map.of());

  private static final long INTERVAL = Engine.TICK_INTERVAL.toMillis();
  private static final long MAX_GAP = 3 * INTERVAL;

  LogClock after(Tick tick, Instant appended) {
    long gap = tick.getTime().toEpochMilli() - tickTime;
    long step = gap < 0 || gap > MAX_GAP ? INTERVAL : gap;
    return new LogClock(
        millis + (rests() ? elapsed(appended, rest + INTERVAL) : step),
        tick.getTime().toEpochMilli(),
        appended.toEpochMilli(),
        Math.max(0, tick.getRestMillis()),
        tick.getSettings());
  }

  boolean rests() {
    return rest > 0;
  }

  /** The time of a record between this tick and the next. */
  long at(Instant appended) {
    return millis + elapsed(appended, rests() ? rest : INTERVAL);
  }

  /** This clock for a key that has been held since then: as if an ordinary tick had come then. */
  LogClock heldAt(long time) {
    return new LogClock(
        millis, tickTime, appendTime, Math.min(rest, time - millis + INTERVAL), settings);
  }

  /** How much of the time until the next tick such a key must take for an outage. */
  long outageSince(long heldAt, LogClock next) {
    long waited = next.appendTime - appendTime - (heldAt - millis);
    return waited > MAX_GAP ? Math.max(0, next.millis - heldAt - INTERVAL) : 0;
  }

  private long elapsed(Instant appended, long limit) {
    return Math.max(0, Math.min(limit, appended.toEpochMilli() - appendTime));
  }
}
