package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.schemas.Settings;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a monitor appends a tick to one partition: every second while a time-out is near,
 * and otherwise when a chore is due or a rest is over. Times are by the monitor's clock.
 */
public final class TickSchedule {
  private static final long INTERVAL = Engine.TICK_INTERVAL.toMillis();

  /** One more than the engine demands, since the tick lands later than it is made. */
  private static final int RESTS_PER_TIMEOUT = Engine.RESTS_PER_TIMEOUT + 1;

  /** Keeps a tick from landing just before the chore that it is for, or after its rest. */
  private static final long MARGIN_MILLIS = 100;

  private static final int QUIET_PER_CHORE_GAP = 10;

  private final Engine engine;
  private final Settings settings;
  private final long maxRest;
  private final long maxChoreGap;
  private @Nullable Tick sent;
  private boolean hasNews = true;
  private long newsAt;

  /**
   * Starts with a tick that is due at once.
   *
   * @param maxChoreGap after a long quiet, ticks for chores are this far apart, so that many chores
   *     share one
   */
  public TickSchedule(Engine engine, Settings settings, Duration maxRest, Duration maxChoreGap) {
    this.engine = engine;
    this.settings = settings;
    this.maxRest = maxRest.toMillis();
    this.maxChoreGap = maxChoreGap.toMillis();
  }

  /** Takes the body of each record. A stamp is the answer to a chore, and so ends no quiet. */
  public void noteRead(Object body) {
    hasNews |= !(body instanceof Tick || body instanceof Stamp);
  }

  /** When the next tick is needed, unless a record changes that; 0 if one is needed each second. */
  public long dueAt() {
    LogClock log = caughtUpClock();
    if (log == null || !log.rests() || engine.awaitsTick()) {
      return 0;
    }
    long chore = engine.firstTimer(log.millis() + log.rest(), false) - log.millis();
    long gap = hasNews ? 0 : Math.min(maxChoreGap, (log.tickTime() - newsAt) / QUIET_PER_CHORE_GAP);
    return log.tickTime()
        + Math.min(log.rest() - MARGIN_MILLIS, Math.max(chore + MARGIN_MILLIS, gap));
  }

  /** Makes the next tick, which the caller must append. */
  public Tick next(long now) {
    LogClock log = caughtUpClock();
    long rest = 0;
    if (log != null) {
      long time = log.millis() + Math.max(0, now - log.tickTime());
      long timeout = engine.firstTimer(time + RESTS_PER_TIMEOUT * maxRest, true);
      rest = (timeout - time) / RESTS_PER_TIMEOUT;
    }
    newsAt = hasNews ? now : newsAt;
    hasNews = false;
    sent = new Tick(Instant.ofEpochMilli(now), settings.given(), rest < 2 * INTERVAL ? 0 : rest);
    return sent;
  }

  /** Null until the engine has come to the last tick that was made here. */
  private @Nullable LogClock caughtUpClock() {
    LogClock log = sent == null ? null : engine.clock();
    return log != null && sent != null && log.tickTime() == sent.getTime().toEpochMilli()
        ? log
        : null;
  }
}
