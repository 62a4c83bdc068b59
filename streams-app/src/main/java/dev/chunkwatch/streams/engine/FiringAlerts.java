package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Attempt;
import dev.chunkwatch.avro.MovedRow;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Shell;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The alerts under one key. Detectors raise them through {@link DetectorAlerts}. The public methods
 * let projections annotate, move and resolve alerts of any kind.
 *
 * <p>An alert holds its slot until its fault is repaired. One that resolves before that, by hand or
 * with its target's deletion, is {@link Unrepaired}: detectors still see it, and it does not
 * change.
 */
public final class FiringAlerts {
  /** By kind and slot. */
  private static final Table<Alert> HELD = new Table<>("alert", Alert.class);

  /** Likewise: a hash of each one's {@link AlertDraft#occurrence}. */
  private static final Table<String> OCCURRENCES = new Table<>("alert-occurrence", String.class);

  /** Present once any alert has fired, to spare healthy keys the search. */
  private static final Table<Boolean> ANY = new Table<>("any-alert", Boolean.class);

  /** By run: its attempt number, where that is higher than its writers report. */
  private static final Table<Integer> ATTEMPTS = new Table<>("attempt-number", Integer.class);

  /** The mount point of a target's file system. */
  static final Table<String> MOUNT = new Table<>("mount", String.class);

  /** The users who are known to be able to read what the last verdict is about. */
  private static final Table<VerdictReaders> READERS =
      new Table<>("verdict-readers", VerdictReaders.class);

  private record VerdictReaders(List<String> users) {}

  private final KeyTransaction transaction;
  private final List<JobId> formerJobs = new ArrayList<>();

  /** While detectors run, for each kind that they have changed: whether any was held before. */
  private final Map<String, Boolean> heldBefore = new HashMap<>();

  private boolean isolated;

  /** Signalled when an alert has left with its renamed target. */
  public record Released(Alert alert) {}

  FiringAlerts(KeyTransaction transaction) {
    this.transaction = transaction;
  }

  static String rowId(AlertKind kind, String slot) {
    return kind.id() + "/" + slot;
  }

  /** Runs detectors, and hides their changes from {@link #holds} until all are done. */
  void isolate(Runnable detectors) {
    isolated = true;
    detectors.run();
    isolated = false;
    heldBefore.clear();
  }

  boolean holds(AlertKind kind) {
    Boolean before = heldBefore.get(kind.id());
    return before != null ? before : !held(kind).isEmpty();
  }

  /** Whether any alert fires or is unrepaired. */
  public boolean holdsAny() {
    return !held("").isEmpty();
  }

  List<Alert> firing() {
    return held("").values().stream().filter(FiringAlerts::isFiring).toList();
  }

  List<JobId> formerJobs() {
    return List.copyOf(formerJobs);
  }

  void raise(AlertKind kind, String slot, String cause, AlertDraft draft) {
    String row = rowId(kind, slot);
    String id = AlertIds.of(kind.id(), transaction.key, slot, cause);
    Alert old = transaction.rows.get(HELD, row);
    if (old != null && !isFiring(old)) {
      if (!isNews(row, old, draft)) {
        return;
      }
      id = AlertIds.of(id, old.getId());
      old = null;
    }
    Alert.Builder alert = old != null ? Alert.newBuilder(old) : create(id, kind);
    draft.fill(alert, old, transaction.key);
    Writer writer = draft.writer;
    if (writer != null) {
      alert.setAttempt(attemptOf(writer));
      if (old != null) {
        JobId.of(old).filter(job -> !job.equals(JobId.of(writer))).ifPresent(formerJobs::add);
      }
    }
    transaction.rows.put(ANY, true);
    transaction.rows.put(OCCURRENCES, row, AlertIds.of(draft.occurrenceOrRun()));
    update(row, old, alert);
  }

  private Alert.Builder create(String id, AlertKind kind) {
    return Alert.newBuilder()
        .setId(id)
        .setKind(kind.id())
        .setKey(transaction.key.toString())
        .setState(AlertState.FIRING)
        .setPath(transaction.key.kind() == Key.Kind.TARGET ? transaction.key.path() : null)
        .setMount(transaction.rows.get(MOUNT))
        .setFiredAt(transaction.timestamp)
        .setUpdatedAt(transaction.timestamp);
  }

  /** Release 0.1.0 stored no occurrences, so its alerts go by their run. */
  private boolean isNews(String row, Alert closed, AlertDraft draft) {
    String known = transaction.rows.get(OCCURRENCES, row);
    return draft.severity.compareTo(closed.getSeverity()) > 0
        || (known == null
            ? draft.writer != null && !draft.writer.getRun().equals(closed.getRun())
            : !known.equals(AlertIds.of(draft.occurrenceOrRun())));
  }

  /** Whether the slot's alert fires or is unrepaired. */
  public boolean holds(AlertKind kind, String slot) {
    return in(kind, slot) != null;
  }

  @Nullable Alert in(AlertKind kind, String slot) {
    return transaction.rows.get(HELD, rowId(kind, slot));
  }

  void resolve(String row, String reason) {
    resolve(row, reason, next -> next);
  }

  /** Frees a slot, with a last edit of its alert. */
  void resolve(String row, String reason, UnaryOperator<Alert.Builder> edit) {
    Alert old = transaction.rows.get(HELD, row);
    if (old != null) {
      store(row, edit.apply(resolved(old, reason)).build());
      transaction.rows.remove(HELD, row);
      transaction.rows.remove(OCCURRENCES, row);
    }
  }

  /** An alert that has resolved already keeps that time, and its first reason. */
  private Alert.Builder resolved(Alert old, String reason) {
    Alert.Builder next = Alert.newBuilder(old).setState(AlertState.RESOLVED).setUnrepaired(null);
    return isFiring(old)
        ? next.setResolution(reason).setUpdatedAt(transaction.timestamp)
        : next.setResolution(old.getResolution() + " " + reason);
  }

  /** Resolves the selected alerts, whose fault is repaired or no longer matters. */
  public void resolveIf(Predicate<Alert> over, String reason) {
    forEach(over, (row, alert) -> resolve(row, reason));
  }

  /** Resolves the selected alerts although their fault stands. Nothing follows a deletion. */
  public void close(Predicate<Alert> selected, Unrepaired how, String reason) {
    forEach(
        selected.and(
            old -> old.getUnrepaired() != how && old.getUnrepaired() != Unrepaired.DELETED),
        (row, old) -> store(row, resolved(old, reason).setUnrepaired(how).build()));
  }

  /** Publishes again, as they are, the alerts that fire or are unrepaired. */
  public void repeat() {
    held("").values().forEach(transaction.alertChanges::repeat);
  }

  /** Makes alerts follow a renamed target. They keep their ids. */
  public static void followRenames(Reactions<ProjectionContext>.ForKind target) {
    target.follow(MOUNT, (context, id, mount) -> context.alerts().setMount(mount));
    target.follow(HELD, (context, id, alert) -> context.alerts().adopt(id, alert));
    target.follow(OCCURRENCES);
    target.follow(ATTEMPTS, (context, run, number) -> context.rows().put(ATTEMPTS, run, number));
  }

  /** Forgets the alerts without resolving them, as they go on under another key. */
  public void release() {
    held("")
        .forEach(
            (id, alert) -> {
              transaction.rows.remove(HELD, id);
              transaction.signal(new Released(alert));
            });
  }

  /** Resolves the alerts among the rows of a renamed target that was gone before they came. */
  public void resolveMoved(List<MovedRow> rows) {
    String reason = "The target was renamed, and then deleted or replaced.";
    var resolving =
        new FollowingTable<>(
            HELD,
            (same, id, alert) ->
                transaction.alertChanges.add(resolved(moved(alert), reason).build()),
            false);
    rows.stream()
        .filter(row -> row.getTable().equals(HELD.name()))
        .forEach(row -> resolving.unpack(transaction, row));
  }

  /** Resolves an alert in the same slot first: it was about the file that has been replaced. */
  private void adopt(String row, Alert alert) {
    resolve(row, "Another target was renamed onto this one.");
    transaction.rows.put(ANY, true);
    Alert moved = moved(alert);
    store(
        row,
        isFiring(moved)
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

  /** Attaches an acknowledgement to the alert with this id, if it fires. */
  public void acknowledge(String alertId, Acknowledgement taken) {
    change(alert -> alert.getId().equals(alertId), next -> next.setAcknowledgement(taken));
  }

  /** Attaches a verdict to every firing alert. */
  public void showVerdict(Verdict verdict) {
    showVerdict(alert -> true, verdict);
  }

  void showVerdict(Predicate<Alert> selected, Verdict verdict) {
    String detail = verdict.getExplanation().isEmpty() ? null : verdict.getExplanation();
    VerdictReaders readers = transaction.rows.get(READERS);
    Predicate<Alert> ofReader =
        alert ->
            readers == null || alert.getUser() == null || readers.users().contains(alert.getUser());
    change(
        selected.and(ofReader),
        next -> next.setVerdict(verdict.getOutcome()).setVerdictDetail(detail));
    change(
        selected.and(ofReader.negate()),
        next -> next.setVerdict(verdict.getOutcome()).setVerdictDetail(null));
  }

  /** Gives the target's size to those of its critical alerts that were raised without one. */
  public void showSize(long bytes) {
    change(
        alert -> alert.getSeverity() == Severity.CRITICAL && alert.getBytesAtRisk() == null,
        next -> next.setBytesAtRisk(bytes));
  }

  /** Sets the mount point on a target's alerts, including those that already fire. */
  public void setMount(String mount) {
    if (!mount.equals(transaction.rows.get(MOUNT))) {
      transaction.rows.put(MOUNT, mount);
      change(alert -> alert.getMount() == null, next -> next.setMount(mount));
    }
  }

  /** Keeps verdicts' details, which name a target's contents, out of all other users' alerts. */
  public void showDetailsOnlyTo(List<String> users) {
    transaction.rows.put(READERS, new VerdictReaders(users));
  }

  /** Sets the attempt number on a run's alerts, including those that already fire. */
  public void setAttempt(Attempt attempt) {
    transaction.rows.put(ATTEMPTS, attempt.getRun(), attempt.getNumber());
    change(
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

  /** By the row's id. */
  Map<String, Alert> held(AlertKind kind) {
    return held(rowId(kind, ""));
  }

  private Map<String, Alert> held(String idPrefix) {
    return transaction.rows.get(ANY) == null ? Map.of() : transaction.rows.all(HELD, idPrefix);
  }

  private void forEach(Predicate<Alert> selected, BiConsumer<String, Alert> action) {
    held("")
        .forEach(
            (row, alert) -> {
              if (selected.test(alert)) {
                action.accept(row, alert);
              }
            });
  }

  private void change(Predicate<Alert> selected, UnaryOperator<Alert.Builder> edit) {
    forEach(
        selected.and(FiringAlerts::isFiring),
        (row, old) -> update(row, old, edit.apply(Alert.newBuilder(old))));
  }

  private void update(String row, @Nullable Alert old, Alert.Builder next) {
    if (!next.build().equals(old)) {
      store(row, next.setUpdatedAt(transaction.timestamp).build());
    }
  }

  private void store(String row, Alert alert) {
    if (isolated) {
      heldBefore.computeIfAbsent(alert.getKind(), kind -> !held(kind + "/").isEmpty());
    }
    transaction.rows.put(HELD, row, alert);
    transaction.alertChanges.add(alert);
  }

  private static boolean isFiring(Alert alert) {
    return alert.getState() == AlertState.FIRING;
  }
}
