package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.MovedRow;
import dev.chunkwatch.schemas.Shell;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Takes alerts to a renamed target's new key. They keep their ids. */
public final class AlertMoves {
  private final KeyTransaction transaction;
  private final FiringAlerts alerts;

  /** Signalled when an alert has left with its renamed target. */
  public record Released(Alert alert) {}

  AlertMoves(KeyTransaction transaction) {
    this.transaction = transaction;
    alerts = transaction.alerts;
  }

  public static void followRenames(Reactions<ProjectionContext>.ForKind target) {
    AlertNotes.followRenames(target);
    target.follow(FiringAlerts.HELD, (context, id, alert) -> context.alertMoves().adopt(id, alert));
    target.follow(FiringAlerts.OCCURRENCES);
  }

  /**
   * Forgets a user's alerts without resolving them, as they go on under another key. Returns the
   * rows that take them there.
   */
  public List<MovedRow> release(String user) {
    Set<String> released = new HashSet<>();
    List<MovedRow> rows = new ArrayList<>(pack(FiringAlerts.HELD));
    rows.addAll(pack(FiringAlerts.OCCURRENCES));
    alerts.forEach(
        alert -> !FiringAlerts.isOfAnother(alert, user),
        (row, alert) -> {
          released.add(row);
          transaction.rows.remove(FiringAlerts.HELD, row);
          transaction.signal(new Released(alert));
        });
    return rows.stream().filter(row -> released.contains(row.getId())).toList();
  }

  /** Whether it is a row that only {@link #release} may send. */
  public static boolean isOfAnAlert(MovedRow row) {
    return row.getTable().equals(FiringAlerts.HELD.name())
        || row.getTable().equals(FiringAlerts.OCCURRENCES.name());
  }

  private <T> List<MovedRow> pack(Table<T> table) {
    return new FollowingTable<>(table, (same, id, value) -> {}, true).pack(transaction.rows);
  }

  /** Resolves the alerts among the rows of a renamed target that was gone before they came. */
  public void resolveMoved(List<MovedRow> rows) {
    String reason = "The target was renamed, and then deleted or replaced.";
    var resolving =
        new FollowingTable<>(
            FiringAlerts.HELD,
            (same, id, alert) ->
                transaction.alertChanges.add(alerts.resolved(moved(alert), reason).build()),
            false);
    rows.stream()
        .filter(row -> row.getTable().equals(FiringAlerts.HELD.name()))
        .forEach(row -> resolving.unpack(transaction, row));
  }

  /** An alert in the same slot was about the file that has been replaced. */
  private void adopt(String row, Alert alert) {
    alerts.setAsideIfOfAnother(row, alert.getUser());
    alerts.resolve(row, "Another target was renamed onto this one.");
    Alert moved = moved(alert);
    alerts.store(
        row,
        FiringAlerts.isFiring(moved)
            ? Alert.newBuilder(moved).setUpdatedAt(transaction.timestamp).build()
            : moved);
  }

  private Alert moved(Alert alert) {
    String from = Objects.requireNonNull(alert.getPath());
    String to = transaction.key.path();
    return Alert.newBuilder(alert)
        .setKey(transaction.key.toString())
        .setPath(to)
        .setSummary(Shell.withPath(alert.getSummary(), from, to))
        .setAdvice(Shell.withPath(alert.getAdvice(), from, to))
        .build();
  }
}
