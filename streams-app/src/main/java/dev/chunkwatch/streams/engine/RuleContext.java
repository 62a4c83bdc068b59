package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What every rule may do while one record or timer of one key is handled: read the key's state, set
 * timers, and send messages. Each phase has a subclass that adds what only it may change.
 */
public abstract sealed class RuleContext
    permits ProjectionContext, DetectorContext, PublisherContext {
  final KeyTransaction transaction;

  RuleContext(KeyTransaction transaction) {
    this.transaction = transaction;
  }

  public Key key() {
    return transaction.key;
  }

  /**
   * The key's time in milliseconds, for live and recorded events alike. It stands still while the
   * monitor is down. Only differences mean anything, because a replay starts it from zero.
   */
  public long now() {
    return transaction.clock.now();
  }

  /** The time since an earlier {@link #now}. */
  public Duration since(long earlier) {
    return Duration.ofMillis(now() - earlier);
  }

  /** The broker's time of day for the record: to show to people, never for a time-out. */
  public Instant timestamp() {
    return transaction.timestamp;
  }

  /** The record's offset in its partition. */
  public long offset() {
    return transaction.offset;
  }

  public <T> T setting(Setting<T> setting) {
    return transaction.settings.get(setting);
  }

  /** The id of the writer's job as text, made once for all the events of a batch. */
  public String jobOf(Writer writer) {
    return transaction.jobOf(writer);
  }

  public abstract RowReader rows();

  /**
   * Whether the key has an alert of this kind whose fault is not repaired. While detectors handle a
   * message, the answer is the one from before the first of them began.
   */
  public boolean hasFiring(AlertKind kind) {
    return transaction.alerts.holds(kind);
  }

  /** The key's alerts that fire. Detectors must not ask, as the answer depends on their order. */
  public List<Alert> firingAlerts() {
    return transaction.alerts.firing();
  }

  /** The mount point of a target's file system, if it is known. */
  public @Nullable String mount() {
    return transaction.rows.get(AlertNotes.MOUNT);
  }

  /** Sets a timer for the first tick after this delay, unless it is already set to fire sooner. */
  public void wakeIn(String timer, Duration delay) {
    transaction.clock.setTimer(timer, delay);
  }

  /** Whether {@code period} has passed since {@code start}. If not, sets the timer for then. */
  public boolean hasPassed(Duration period, long start, String timer) {
    Duration left = period.minus(since(start));
    if (left.isNegative() || left.isZero()) {
      return true;
    }
    wakeIn(timer, left);
    return false;
  }

  /** Appends a fact to the log, for the rules of another key. */
  public void tell(Key other, Object fact) {
    transaction.output(new EngineOutput.Fact(other, fact));
  }

  /** Has something read on a writer's behalf, if there is one. The answer comes under this key. */
  public void askRevalidator(Object request, @Nullable Writer writer) {
    askRevalidator(
        request,
        writer == null ? null : writer.getUser(),
        writer == null ? null : writer.getHost());
  }

  /** Has something read on behalf of a user, who works on that host. */
  public void askRevalidator(Object request, @Nullable String user, @Nullable String host) {
    transaction.output(new EngineOutput.RevalidatorWork(key(), request, user, host));
  }
}
