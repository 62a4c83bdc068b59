package dev.chunkwatch.streams.engine;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Pace;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One key's time and timers. Only this class knows whether that time is live or recorded.
 *
 * <p>Live time runs with the partition's ticks. An hour of a recording may be ingested in a second,
 * and the rest of it only tomorrow, so ticks would time its events wrongly. While a key follows a
 * recording, its time therefore moves only as the recording's does, and ticks fire none of its
 * timers. Afterwards it runs with the ticks again, from where the recording left it.
 */
final class KeyClock {
  /** Present once the key has followed a recording, or been set back. */
  private static final Table<Recorded> RECORDED = new Table<>("clock", Recorded.class);

  /** By a timer's name: when it is due, in the key's time. */
  private static final Table<Long> TIMERS = Table.ofFewRows("timer", Long.class);

  private final Key key;
  private final Rows rows;
  private final long logMillis;
  private final long tickedAt;
  private final List<TimerIndex.Timer> unscheduled = new ArrayList<>();
  private final Map<String, TimerIndex.Timer> scheduled = new HashMap<>();
  private @Nullable Recorded recorded;

  private static final class Recorded {
    @JsonProperty("held")
    boolean following;

    /** While following: the key's time, and the recording's time of day at that moment. */
    long millis;

    long reached;

    /** Afterwards: how far the key's time is ahead of the log's. */
    long lead;

    /** Whether the lead is only from outages, and not from a recording. */
    boolean alwaysLive;
  }

  KeyClock(Key key, Rows rows, LogClock log, Instant timestamp) {
    this.key = key;
    this.rows = rows;
    logMillis = log.at(timestamp);
    tickedAt = log.appendTime();
    recorded = rows.get(RECORDED);
  }

  long now() {
    if (recorded == null) {
      return logMillis;
    }
    return recorded.following ? recorded.millis : logMillis + recorded.lead;
  }

  Instant tickedAt() {
    return Instant.ofEpochMilli(tickedAt);
  }

  boolean followsRecording() {
    return recorded != null && recorded.following;
  }

  boolean hasFollowedRecording() {
    return recorded != null && !recorded.alwaysLive;
  }

  /** Moves on to the time that a record gives, and fires the timers that fall due on the way. */
  void advance(Object body, Consumer<String> fire) {
    Instant reached = null;
    if (body instanceof Batch batch) {
      reached = batch.getRecordedAt();
    } else if (body instanceof Pace pace && (!pace.getReleased() || followsRecording())) {
      reached = pace.getReached();
    }
    if (reached != null) {
      followRecording(reached.toEpochMilli());
      for (String name : rows.all(TIMERS).keySet()) {
        Long due = rows.get(TIMERS, name);
        if (due != null && due <= now()) {
          fire.accept(name);
        }
      }
    }
  }

  /** Returns to live time if the record is a live batch, or says that a recording is over. */
  void followTicksIfLive(Object body) {
    if ((body instanceof Batch batch && batch.getRecordedAt() == null)
        || (body instanceof Pace pace && pace.getReleased())) {
      followTicks();
    }
  }

  void followTicks() {
    if (followsRecording()) {
      Recorded state = rows.edit(RECORDED, Recorded::new);
      state.lead = state.millis - logMillis;
      state.following = false;
      rows.all(TIMERS).forEach(this::schedule);
    }
  }

  /** Takes an outage out of live time. */
  void setBack(long millis) {
    if (!followsRecording()) {
      rows.all(TIMERS).forEach(this::unschedule);
      Recorded state = rows.edit(RECORDED, Recorded::new);
      state.alwaysLive = !hasFollowedRecording();
      state.lead -= millis;
      recorded = state;
      rows.all(TIMERS).forEach(this::schedule);
    }
  }

  /** Does nothing if the timer is already set to fire sooner. */
  void setTimer(String name, Duration delay) {
    long due = now() + Math.max(1, delay.toMillis());
    Long set = rows.get(TIMERS, name);
    if (set == null || due < set) {
      cancelTimer(name);
      rows.put(TIMERS, name, due);
      schedule(name, due);
    }
  }

  void cancelTimer(String name) {
    Long due = rows.get(TIMERS, name);
    if (due != null) {
      rows.remove(TIMERS, name);
      unschedule(name, due);
    }
  }

  void cancelAllTimers() {
    rows.all(TIMERS).keySet().forEach(this::cancelTimer);
  }

  /** Whether an entry of the partition's index is still one of this key's timers. */
  boolean isSet(TimerIndex.Timer timer) {
    Long due = rows.get(TIMERS, timer.name());
    return due != null && !followsRecording() && timer.equals(inLogTime(timer.name(), due));
  }

  void commit(TimerIndex index) {
    unscheduled.forEach(index::remove);
    scheduled.values().forEach(index::add);
  }

  private void followRecording(long reached) {
    long now = now();
    Recorded state = rows.edit(RECORDED, Recorded::new);
    if (state.following) {
      state.millis = now + Math.max(0, reached - state.reached);
      state.reached = Math.max(state.reached, reached);
    } else {
      rows.all(TIMERS).forEach(this::unschedule);
      state.millis = now;
      state.reached = reached;
      state.following = true;
      state.alwaysLive = false;
    }
    recorded = state;
  }

  private void schedule(String name, long due) {
    if (!followsRecording()) {
      scheduled.put(name, inLogTime(name, due));
    }
  }

  private void unschedule(String name, long due) {
    if (!followsRecording()) {
      scheduled.remove(name);
      unscheduled.add(inLogTime(name, due));
    }
  }

  private TimerIndex.Timer inLogTime(String name, long due) {
    return new TimerIndex.Timer(due - (recorded == null ? 0 : recorded.lead), key, name);
  }
}
