package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The alerts under one key. Detectors raise them through {@link DetectorAlerts}. The public methods
 * let projections resolve alerts of any kind. See also {@link AlertNotes} and {@link AlertMoves}.
 *
 * <p>An alert holds its slot until its fault is repaired. One that resolves before that, by hand or
 * with its target's deletion, is {@link Unrepaired}: detectors still see it, and it does not
 * change.
 */
public final class FiringAlerts {
  /** By kind and slot. */
  static final Table<Alert> HELD = new Table<>("alert", Alert.class);

  /** Likewise: a hash of each one's {@link AlertDraft#occurrence}. */
  static final Table<String> OCCURRENCES = new Table<>("alert-occurrence", String.class);

  /** Present once any alert has fired, to spare healthy keys the search. */
  private static final Table<Boolean> ANY = new Table<>("any-alert", Boolean.class);

  private final KeyTransaction transaction;
  private final List<JobId> formerJobs = new ArrayList<>();

  /** While detectors run, for each kind that they have changed: whether any was held before. */
  private final Map<String, Boolean> heldBefore = new HashMap<>();

  private boolean isolated;

  FiringAlerts(KeyTransaction transaction) {
    this.transaction = transaction;
  }

  static String rowId(AlertKind kind, String slot) {
    return kind.id() + "/" + slot;
  }

  /** Hides detectors' changes from {@link #holds} until all of them are done. */
  void isolate() {
    isolated = true;
  }

  void endIsolation() {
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
    Map<String, Alert> held = held("");
    return held.isEmpty()
        ? List.of()
        : held.values().stream().filter(FiringAlerts::isFiring).toList();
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
      alert.setAttempt(transaction.alertNotes.attemptOf(writer));
      if (old != null) {
        JobId.of(old).filter(job -> !job.equals(JobId.of(writer))).ifPresent(formerJobs::add);
      }
    }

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
        .setMount(transaction.rows.get(AlertNotes.MOUNT))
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
  Alert.Builder resolved(Alert old, String reason) {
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

  /** By the row's id. */
  Map<String, Alert> held(AlertKind kind) {
    return held(rowId(kind, ""));
  }

  private Map<String, Alert> held(String idPrefix) {
    return transaction.rows.get(ANY) == null ? Map.of() : transaction.rows.all(HELD, idPrefix);
  }

  void forEach(Predicate<Alert> selected, BiConsumer<String, Alert> action) {
    held("")
        .forEach(
            (row, alert) -> {
              if (selected.test(alert)) {
                action.accept(row, alert);
              }
            });
  }

  void change(Predicate<Alert> selected, UnaryOperator<Alert.Builder> edit) {
    forEach(
        selected.and(FiringAlerts::isFiring),
        (row, old) -> update(row, old, edit.apply(Alert.newBuilder(old))));
  }

  private void update(String row, @Nullable Alert old, Alert.Builder next) {
    if (!next.build().equals(old)) {
      store(row, next.setUpdatedAt(transaction.timestamp).build());
    }
  }

  void store(String row, Alert alert) {
    if (isolated) {
      heldBefore.computeIfAbsent(alert.getKind(), kind -> !held(kind + "/").isEmpty());
    }
    if (transaction.rows.get(ANY) == null) {
      transaction.rows.put(ANY, true);
    }
    transaction.rows.put(HELD, row, alert);
    transaction.alertChanges.add(alert);
  }

  static boolean isFiring(Alert alert) {
    return alert.getState() == AlertState.FIRING;
  }

  /** Whether it has a user, and that is not this one. */
  public static boolean isOfAnother(Alert alert, @Nullable String user) {
    return alert.getUser() != null && !alert.getUser().equals(user);
  }

  /** Frees a slot without ending another user's alert, which only a check may do. */
  void setAsideIfOfAnother(String row, @Nullable String user) {
    Alert old = transaction.rows.get(HELD, row);
    if (old != null && isFiring(old) && isOfAnother(old, user)) {
      String aside = row + " of " + old.getUser();
      resolve(aside, "It has happened again, which a new alert reports.");
      transaction.rows.remove(HELD, row);
      transaction.rows.put(HELD, aside, old);
    }
  }
}
