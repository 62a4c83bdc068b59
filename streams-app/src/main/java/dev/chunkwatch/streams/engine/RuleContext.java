package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.MovedRow;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.engine.TimerIndex.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that rules may read or do while one record or timer of one key is handled. */
public final class RuleContext {
  private final Key key;
  private final Instant timestamp;
  private final long offset;
  private final long logMillis;
  private final long tickedAt;
  private final Settings settings;
  private final Reactions.ForKind reactions;
  private final Rows rows;
  private final List<EngineOutput> outputs = new ArrayList<>();
  private final List<Timer> timersRemoved = new ArrayList<>();
  private final Map<String, Timer> timersAdded = new HashMap<>();
  private final Map<String, Alert> alerts = new LinkedHashMap<>();
  private @Nullable KeyClock own;
  private boolean timer;
  private boolean forgotten;

  /** Signalled last in every step, for what is best decided once all else is. */
  public record Last() {}

  RuleContext(
      Key key,
      Instant now,
      long offset,
      LogClock log,
      Settings settings,
      Reactions reactions,
      PartitionStore store) {
    this.key = key;
    this.timestamp = now;
    this.offset = offset;
    logMillis = log.at(now);
    tickedAt = log.appendTime();
    this.settings = settings;
    this.reactions = reactions.of(key.kind());
    rows = new Rows(store, key);
    own = rows.get(KeyClock.TABLE);
  }

  public Key key() {
    return key;
  }

  /** The record's timestamp: for people, never for time-outs. */
  public Instant timestamp() {
    return timestamp;
  }

  /** The timestamp of the partition's last tick. */
  public Instant tickedAt() {
    return Instant.ofEpochMilli(tickedAt);
  }

  /** The record's place in its partition. */
  public long offset() {
    return offset;
  }

  /**
   * The log's clock, in milliseconds. It stands still during an outage of the monitor, and for
   * recorded events it is the {@link KeyClock}.
   */
  public long now() {
    return own == null ? logMillis : own.at(logMillis);
  }

  /** Whether any of the key's events came from a record. */
  public boolean isRecorded() {
    return own != null;
  }

  /** Whether a record may have more for this key than the log has. */
  public boolean isHeld() {
    return own != null && own.held;
  }

  /** Whether a timer began this step, and no record of this key. */
  public boolean isTimer() {
    return timer;
  }

  public Duration since(long earlier) {
    return Duration.ofMillis(now() - earlier);
  }

  public <T> T setting(Setting<T> setting) {
    return settings.get(setting);
  }

  public Rows rows() {
    return rows;
  }

  public FiringAlerts alerts() {
    return new FiringAlerts(this);
  }

  /** Those that have fired, changed or resolved in this step so far. */
  public List<Alert> changedAlerts() {
    return List.copyOf(alerts.values());
  }

  /** Has the other rules of this key react now. */
  public void signal(Object message) {
    reactions.dispatch(message.getClass(), this, message);
  }

  /** Appends a fact to the log, for the rules of another key. */
  public void tell(Key other, Object fact) {
    publish(new EngineOutput.Fact(other, fact));
  }

  public void publish(EngineOutput output) {
    outputs.add(output);
  }

  /** Has the timer come at the first tick after this long, unless it is set to come sooner. */
  public void wakeIn(String timer, Duration delay) {
    long due = now() + Math.max(1, delay.toMillis());
    Long set = rows.get(TimerIndex.SET, timer);
    if (set == null || due < set) {
      unset(timer);
      rows.put(TimerIndex.SET, timer, due);
      schedule(timer, due);
    }
  }

  /** Whether {@code period} has passed since {@code start}. If not, the timer comes when it has. */
  public boolean hasPassed(Duration period, long start, String timer) {
    Duration left = period.minus(since(start));
    if (left.isNegative() || left.isZero()) {
      return true;
    }
    wakeIn(timer, left);
    return false;
  }

  /** The rows that follow a renamed target. */
  public List<MovedRow> packRows() {
    return reactions.following.values().stream().flatMap(it -> it.pack(this).stream()).toList();
  }

  /** Gives each row to its table's receiver. */
  public void unpackRows(List<MovedRow> moved) {
    for (MovedRow row : moved) {
      FollowingTable<?> table = reactions.following.get(row.getTable());
      if (table != null) {
        table.unpack(this, row);
      }
    }
  }

  /** Deletes all state and timers of this key when the step ends. */
  public void forget() {
    forgotten = true;
  }

  /** Of an alert's several changes in one step, people need only see the last in each state. */
  void publishAlert(Alert alert) {
    Alert earlier = alerts.put(alert.getId(), alert);
    if (earlier != null
        && earlier.getState() != alert.getState()
        && earlier.getFiredAt().equals(timestamp)) {
      publish(new EngineOutput.AlertChange(earlier));
    }
  }

  void dispatch(WriterEvent<?> act) {
    if (!reactions.diverts(this, act)) {
      reactions.dispatch(act.body().getClass(), this, act);
    }
  }

  boolean admits(Batch batch) {
    return reactions.admits(this, batch);
  }

  /** Moves the key's clock on with a record's, and returns whether that brought any timer. */
  boolean hold(Instant reached) {
    if (!isHeld()) {
      rows.all(TimerIndex.SET).forEach(this::unschedule);
    }
    own = rows.edit(KeyClock.TABLE, KeyClock::new);
    own.hold(logMillis, reached.toEpochMilli());
    for (String name : rows.all(TimerIndex.SET).keySet()) {
      Long due = rows.get(TimerIndex.SET, name);
      if (due != null && due <= now()) {
        fire(name);
      }
    }
    return timer;
  }

  /** Has the key's clock run with the log's again. */
  public void release() {
    if (isHeld()) {
      rows.edit(KeyClock.TABLE, KeyClock::new).release(logMillis);
      rows.all(TimerIndex.SET).forEach(this::schedule);
    }
  }

  /** Whether the partition's timer is still the key's. */
  boolean isSet(Timer scheduled) {
    Long due = rows.get(TimerIndex.SET, scheduled.name());
    return due != null && !isHeld() && scheduled.equals(onLogClock(scheduled.name(), due));
  }

  void fire(String name) {
    timer = true;
    unset(name);
    reactions.dispatch(name, this, name);
  }

  /** Makes the changes real, and returns what is to be published. */
  List<EngineOutput> commit(TimerIndex timers) {
    if (forgotten) {
      rows.all(TimerIndex.SET).keySet().forEach(this::unset);
    } else {
      signal(new Last());
    }
    alerts.values().forEach(alert -> publish(new EngineOutput.AlertChange(alert)));
    outputs.forEach(RecordSize::check);
    if (forgotten) {
      rows.erase();
    } else {
      rows.commit();
    }
    timersRemoved.forEach(timers::remove);
    timersAdded.values().forEach(timers::add);
    return outputs;
  }

  /** In place of a commit: forgets a timer that has failed, so that it can be set again. */
  void cancel(String name, TimerIndex timers) {
    unset(name);
    rows.commit();
    timersRemoved.forEach(timers::remove);
  }

  private void unset(String timer) {
    Long due = rows.get(TimerIndex.SET, timer);
    if (due != null) {
      rows.remove(TimerIndex.SET, timer);
      unschedule(timer, due);
    }
  }

  /** Ticks bring no timer of a key that is held. */
  private void schedule(String timer, long due) {
    if (!isHeld()) {
      timersAdded.put(timer, onLogClock(timer, due));
    }
  }

  private void unschedule(String timer, long due) {
    if (!isHeld()) {
      timersAdded.remove(timer);
      timersRemoved.add(onLogClock(timer, due));
    }
  }

  private Timer onLogClock(String timer, long due) {
    return new Timer(due - (own == null ? 0 : own.lead), key, timer);
  }
}
