package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.MovedRow;
import java.util.List;

/** What a {@link Projection} may do: change shared state, and signal the change to other rules. */
public final class ProjectionContext extends RuleContext {
  ProjectionContext(KeyTransaction transaction) {
    super(transaction);
  }

  @Override
  public Rows rows() {
    return transaction.rows;
  }

  public FiringAlerts alerts() {
    return transaction.alerts;
  }

  public AlertNotes alertNotes() {
    return transaction.alertNotes;
  }

  public AlertMoves alertMoves() {
    return new AlertMoves(transaction);
  }

  /** Sends a message through all three phases of this key's rules before it returns. */
  public void signal(Object message) {
    transaction.signal(message);
  }

  /** Whether a timer is being handled, and not a record of this key. */
  public boolean isTimer() {
    return transaction.hasFiredTimer();
  }

  /** Whether events that have already happened may still be waiting to be ingested. */
  public boolean awaitsEvents() {
    return transaction.clock.followsRecording();
  }

  /** Stops waiting for such events, so that the key's time-outs run again. */
  public void stopAwaitingEvents() {
    transaction.clock.followTicks();
  }

  /** Whether the key's events may take seconds longer to reach the log than an agent's do. */
  public boolean hasSlowEvents() {
    return transaction.clock.hasFollowedRecording();
  }

  /** Takes the rows that follow a renamed target to its new key, except its alerts. */
  public List<MovedRow> packRows() {
    return transaction.packRows();
  }

  /** Hands each row that has followed a renamed target to its table's receiver. */
  public void unpackRows(List<MovedRow> moved) {
    transaction.unpackRows(moved);
  }

  /** Deletes all state and timers of this key at the commit. */
  public void forgetKey() {
    transaction.forgetKey();
  }
}
