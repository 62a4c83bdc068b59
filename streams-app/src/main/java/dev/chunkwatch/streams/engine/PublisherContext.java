package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.schemas.JobId;
import java.time.Instant;
import java.util.List;

/** What a {@link Publisher} may do: change its private rows, and write to the output topics. */
public final class PublisherContext extends RuleContext {
  PublisherContext(KeyTransaction transaction) {
    super(transaction);
  }

  @Override
  public PrivateRows rows() {
    return new PrivateRows(transaction.rows);
  }

  public void publish(EngineOutput output) {
    transaction.output(output);
  }

  /** The broker's timestamp of the partition's last tick. */
  public Instant tickedAt() {
    return transaction.clock.tickedAt();
  }

  /** The alerts that the current record or timer has fired, changed or resolved so far. */
  public List<Alert> changedAlerts() {
    return transaction.alertChanges.changed();
  }

  /** The jobs that any of those belonged to before it became another job's. */
  public List<JobId> formerJobsOfAlerts() {
    return transaction.alerts.formerJobs();
  }
}
