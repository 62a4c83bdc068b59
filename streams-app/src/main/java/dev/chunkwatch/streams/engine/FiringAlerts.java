package dev.chunkwatch.streams.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Attempt;
import dev.chunkwatch.avro.MovedRow;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Shell;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The alerts that fire under one key. Detectors raise them through {@link DetectorAlerts}. The
 * public methods let projections annotate, move and resolve alerts of any kind.
 */
public final class FiringAlerts {
  /** By kind and slot. */
  private static final Table<Alert> FIRING = new Table<>("alert", Alert.class);

  /** Present once any alert has fired, to spare healthy keys the search. */
  private static final Table<Boolean> ANY = new Table<>("any-alert", Boolean.class);

  /** By run: its attempt number, where that is higher than its writers report. */
  private static final Table<Integer> ATTEMPTS = new Table<>("attempt-number", Integer.class);

  private final KeyTransaction transaction;

  /** By id: the latest state of each alert that has changed in this transaction. */
  private final Map<String, Alert> changed = new LinkedHashMap<>();

  private final List<JobId> formerJobs = new ArrayList<>();

  /** While detectors run, for each kind that they have changed: whether any fired before. */
  private final Map<String, Boolean> firedBefore = new HashMap<>();

  private boolean isolated;

  /** Signalled when an alert has left with its renamed target. */
  public record Released(Alert alert) {}

  FiringAlerts(KeyTransaction transaction) {
    this.transaction = transaction;
  }

  static String rowId(AlertKind kind, String slot) {
    return kind.id() + "/" + slot;
  }

  /** Runs detectors, and hides their changes from {@link #hasFiring} until all are done. */
  void isolate(Runnable detectors) {
    isolated = true;
    detectors.run();
    isolated = false;
    firedBefore.clear();
  }

  boolean hasFiring(AlertKind kind) {
    Boolean before = firedBefore.get(kind.id());
    return before != null ? before : !firing(kind).isEmpty();
  }

  List<Alert> changed() {
    return List.copyOf(changed.values());
  }

  List<JobId> formerJobs() {
    return List.copyOf(formerJobs);
  }

  void raise(AlertKind kind, String slot, String cause, AlertDraft draft) {
    Alert old = transaction.rows.get(FIRING, rowId(kind, slot));
    Alert.Builder alert =
        old != null
            ? Alert.newBuilder(old)
            : Alert.newBuilder()
                .setId(idOf(kind.id(), transaction.key, slot, cause))
                .setKind(kind.id())
                .setKey(transaction.key.toString())
                .setState(AlertState.FIRING)
                .setPath(transaction.key.kind() == Key.Kind.TARGET ? transaction.key.path() : null)
                .setFiredAt(transaction.timestamp)
                .setUpdatedAt(transaction.timestamp);
    if (old != null && draft.severity.compareTo(old.getSeverity()) > 0) {
      // Whoever acknowledged the warning has not seen the more severe alert.
      alert.setAcknowledgement(null);
    }
    alert
        .setSeverity(draft.severity)
        .setSummary(draft.summary)
        .setAdvice(draft.advice)
        .setEvidence(draft.evidence.toString());
    Writer writer = draft.writer;
    String incident = Objects.requireNonNullElse(draft.incident, kind.id());
    if (writer == null) {
      alert.setIncident(idOf(incident, transaction.key));
    } else {
      alert
          .setIncident(
              idOf(
                  incident,
                  writer.getUser(),
                  JobId.text(writer),
                  writer.getSubmission(),
                  writer.getAttempt()))
          .setJob(writer.getJob())
          .setUser(writer.getUser())
          .setCluster(writer.getCluster())
          .setHost(writer.getHost())
          .setRun(writer.getRun())
          .setSchedulerJob(writer.getSchedulerJob())
          .setTask(writer.getTask())
          .setAttempt(attemptOf(writer))
          .setSubmission(writer.getSubmission())
          .setSchedulerAttempt(writer.getAttempt());
    }
    if (old != null && writer != null) {
      JobId.of(old).filter(job -> !job.equals(JobId.of(writer))).ifPresent(formerJobs::add);
    }
    transaction.rows.put(ANY, true);
    update(rowId(kind, slot), old, alert);
  }

  public boolean isFiring(AlertKind kind, String slot) {
    return transaction.rows.get(FIRING, rowId(kind, slot)) != null;
  }

  void resolve(String rowId) {
    Alert old = transaction.rows.get(FIRING, rowId);
    if (old != null) {
      update(rowId, old, Alert.newBuilder(old).setState(AlertState.RESOLVED));
      transaction.rows.remove(FIRING, rowId);
    }
  }

  public void resolveAll() {
    firing("").keySet().forEach(this::resolve);
  }

  /** Makes firing alerts follow a renamed target. They keep their ids. */
  public static void followRenames(Reactions<ProjectionContext>.ForKind target) {
    target.follow(FIRING, (context, id, alert) -> context.alerts().adopt(id, alert));
    target.follow(ATTEMPTS, (context, run, number) -> context.rows().put(ATTEMPTS, run, number));
  }

  /** Forgets the firing alerts without resolving them, as they go on under another key. */
  public void release() {
    firing("")
        .forEach(
            (id, alert) -> {
              transaction.rows.remove(FIRING, id);
              transaction.signal(new Released(alert));
            });
  }

  /** Resolves the alerts among the rows of a renamed target that was gone before they came. */
  public void resolveMoved(List<MovedRow> rows) {
    var resolving =
        new FollowingTable<>(
            FIRING,
            (same, id, alert) ->
                noteChange(
                    moved(alert)
                        .setState(AlertState.RESOLVED)
                        .setUpdatedAt(transaction.timestamp)
                        .build()),
            false);
    rows.stream()
        .filter(row -> row.getTable().equals(FIRING.name()))
        .forEach(row -> resolving.unpack(transaction, row));
  }

  /** Resolves an alert in the same slot first: it was about the file that has been replaced. */
  private void adopt(String id, Alert alert) {
    resolve(id);
    transaction.rows.put(ANY, true);
    update(id, null, moved(alert));
  }

  private Alert.Builder moved(Alert alert) {
    String from = Objects.requireNonNull(alert.getPath());
    String to = transaction.key.path();
    return Alert.newBuilder(alert)
        .setKey(transaction.key.toString())
        .setPath(to)
        .setSummary(Shell.withPath(alert.getSummary(), from, to))
        .setAdvice(Shell.withPath(alert.getAdvice(), from, to));
  }

  /** Attaches an acknowledgement to the alert with this id, if it fires. */
  public void acknowledge(String alertId, Acknowledgement taken) {
    firing("")
        .forEach(
            (id, old) -> {
              if (old.getId().equals(alertId)) {
                update(id, old, Alert.newBuilder(old).setAcknowledgement(taken));
              }
            });
  }

  /** Attaches a verdict to every firing alert. */
  public void showVerdict(Verdict verdict) {
    showVerdict(firing(""), verdict);
  }

  void showVerdict(Map<String, Alert> alerts, Verdict verdict) {
    String detail = verdict.getExplanation().isEmpty() ? null : verdict.getExplanation();
    alerts.forEach(
        (id, old) ->
            update(
                id,
                old,
                Alert.newBuilder(old).setVerdict(verdict.getOutcome()).setVerdictDetail(detail)));
  }

  /** Sets the attempt number on a run's alerts, including those that already fire. */
  public void setAttempt(Attempt attempt) {
    transaction.rows.put(ATTEMPTS, attempt.getRun(), attempt.getNumber());
    firing("")
        .forEach(
            (id, old) -> {
              if (attempt.getRun().equals(old.getRun())) {
                update(id, old, Alert.newBuilder(old).setAttempt(attempt.getNumber()));
              }
            });
  }

  public int attemptOf(Writer writer) {
    return Objects.requireNonNullElse(
        transaction.rows.get(ATTEMPTS, writer.getRun()), writer.getAttempt());
  }

  public void forgetAttempt(String run) {
    transaction.rows.remove(ATTEMPTS, run);
  }

  /** By the row's id. */
  Map<String, Alert> firing(AlertKind kind) {
    return firing(rowId(kind, ""));
  }

  private Map<String, Alert> firing(String idPrefix) {
    return transaction.rows.get(ANY) == null ? Map.of() : transaction.rows.all(FIRING, idPrefix);
  }

  private void update(String id, @Nullable Alert old, Alert.Builder next) {
    if (!next.build().equals(old)) {
      Alert alert = next.setUpdatedAt(transaction.timestamp).build();
      if (isolated) {
        firedBefore.computeIfAbsent(alert.getKind(), kind -> !firing(kind + "/").isEmpty());
      }
      transaction.rows.put(FIRING, id, alert);
      noteChange(alert);
    }
  }

  /** Keeps only an alert's last change, unless it fires and resolves in one transaction. */
  private void noteChange(Alert alert) {
    Alert earlier = changed.put(alert.getId(), alert);
    if (earlier != null
        && earlier.getState() != alert.getState()
        && earlier.getFiredAt().equals(transaction.timestamp)) {
      transaction.output(new EngineOutput.AlertChange(earlier));
    }
  }

  private static String idOf(Object... parts) {
    try {
      byte[] text = Arrays.toString(parts).getBytes(UTF_8);
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text), 0, 10);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}
