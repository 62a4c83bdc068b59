package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Attempt;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** Adds what is learnt later to a key's firing alerts, of whatever kind. */
public final class AlertNotes {
  /** By run: its attempt number, where that is higher than its writers report. */
  private static final Table<Integer> ATTEMPTS = new Table<>("attempt-number", Integer.class);

  /** The mount point of a target's file system. */
  static final Table<String> MOUNT = new Table<>("mount", String.class);

  /** The users who are known to be able to read what the last verdict is about. */
  private static final Table<VerdictReaders> READERS =
      new Table<>("verdict-readers", VerdictReaders.class);

  private record VerdictReaders(List<String> users) {}

  private final KeyTransaction transaction;

  AlertNotes(KeyTransaction transaction) {
    this.transaction = transaction;
  }

  /** Attaches an acknowledgement to the alert with this id, if it fires. */
  public void acknowledge(String alertId, Acknowledgement taken) {
    transaction.alerts.change(
        alert -> alert.getId().equals(alertId), next -> next.setAcknowledgement(taken));
  }

  /** Attaches a verdict to the firing alerts of the users who may see it. */
  public void showVerdict(Verdict verdict) {
    showVerdict(alert -> true, verdict);
  }

  void showVerdict(Predicate<Alert> selected, Verdict verdict) {
    String detail = verdict.getExplanation().isEmpty() ? null : verdict.getExplanation();
    VerdictReaders readers = transaction.rows.get(READERS);
    Predicate<Alert> ofReader =
        alert ->
            readers == null || alert.getUser() == null || readers.users().contains(alert.getUser());
    transaction.alerts.change(
        selected.and(ofReader),
        next -> next.setVerdict(verdict.getOutcome()).setVerdictDetail(detail));
  }

  /** Gives the target's size to those of its critical alerts that were raised without one. */
  public void showSize(long bytes) {
    transaction.alerts.change(
        alert -> alert.getSeverity() == Severity.CRITICAL && alert.getBytesAtRisk() == null,
        next -> next.setBytesAtRisk(bytes));
  }

  /** Sets the mount point on a target's alerts, including those that already fire. */
  public void setMount(String mount) {
    if (!mount.equals(transaction.rows.get(MOUNT))) {
      transaction.rows.put(MOUNT, mount);
      transaction.alerts.change(alert -> alert.getMount() == null, next -> next.setMount(mount));
    }
  }

  /** Keeps verdicts, which name a target's contents, out of all other users' alerts. */
  public void showVerdictsOnlyTo(List<String> users) {
    transaction.rows.put(READERS, new VerdictReaders(users));
  }

  /** Sets the attempt number on a run's alerts, including those that already fire. */
  public void setAttempt(Attempt attempt) {
    transaction.rows.put(ATTEMPTS, attempt.getRun(), attempt.getNumber());
    transaction.alerts.change(
        alert -> attempt.getRun().equals(alert.getRun()),
        next -> next.setAttempt(attempt.getNumber()));
  }

  public int attemptOf(Writer writer) {
    return Objects.requireNonNullElse(
        transaction.rows.get(ATTEMPTS, writer.getRun()), writer.getAttempt());
  }

  public void forgetAttempt(String run) {
    transaction.rows.remove(ATTEMPTS, run);
  }

  static void followRenames(Reactions<ProjectionContext>.ForKind target) {
    target.follow(MOUNT, (context, id, mount) -> context.alertNotes().setMount(mount));
    target.follow(ATTEMPTS, (context, run, number) -> context.rows().put(ATTEMPTS, run, number));
  }
}
