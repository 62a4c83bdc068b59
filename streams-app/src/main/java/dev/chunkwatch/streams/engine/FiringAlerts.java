package dev.chunkwatch.streams.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Attempt;
import dev.chunkwatch.avro.MovedRow;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Shell;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The alerts that fire under one key. Each has a kind and a slot, such as a job's id: raising one
 * that fires already changes it, and does not make a second.
 */
public final class FiringAlerts {
  private static final Table<Alert> FIRING = new Table<>("alert", Alert.class);

  /** Present once any alert has fired, to spare healthy keys the search. */
  private static final Table<Boolean> ANY = new Table<>("any-alert", Boolean.class);

  /** By run: its attempt, where that is later than its writers know. */
  private static final Table<Integer> ATTEMPTS = new Table<>("attempt-number", Integer.class);

  private final RuleContext step;

  /** Signalled when an alert that fires for one job becomes another's. */
  public record JobChanged(String fromJob) {}

  /** Signalled when an alert has left with its renamed target. */
  public record Released(Alert alert) {}

  FiringAlerts(RuleContext step) {
    this.step = step;
  }

  /**
   * Fires an alert, or updates the one in that slot.
   *
   * @param cause what makes a new alert's id differ from an earlier one's, such as an event's id
   */
  public void raise(String kind, String slot, String cause, AlertDraft notice) {
    Alert old = step.rows().get(FIRING, kind + "/" + slot);
    Alert.Builder alert =
        old != null
            ? Alert.newBuilder(old)
            : Alert.newBuilder()
                .setId(digest(kind, step.key(), slot, cause))
                .setKind(kind)
                .setKey(step.key().toString())
                .setState(AlertState.FIRING)
                .setPath(step.key().kind() == Key.Kind.TARGET ? step.key().path() : null)
                .setFiredAt(step.timestamp())
                .setUpdatedAt(step.timestamp());
    if (old != null && notice.severity.compareTo(old.getSeverity()) > 0) {
      // Whoever took a warning in hand has not seen what it turned into.
      alert.setAcknowledgement(null);
    }
    alert
        .setSeverity(notice.severity)
        .setSummary(notice.summary)
        .setAdvice(notice.advice)
        .setEvidence(notice.evidence.toString());
    Writer writer = notice.writer;
    String story = Objects.requireNonNullElse(notice.incident, kind);
    if (writer == null) {
      alert.setIncident(digest(story, step.key()));
    } else {
      alert
          .setIncident(
              digest(
                  story,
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
      JobId.of(old)
          .filter(job -> !job.equals(JobId.of(writer)))
          .ifPresent(job -> step.signal(new JobChanged(job.toString())));
    }
    step.rows().put(ANY, true);
    update(kind + "/" + slot, old, alert);
  }

  public boolean isFiring(String kind, String slot) {
    return step.rows().get(FIRING, kind + "/" + slot) != null;
  }

  public boolean isFiring(String kind) {
    return !firing(kind + "/").isEmpty();
  }

  public void resolve(String kind, String slot) {
    Alert old = step.rows().get(FIRING, kind + "/" + slot);
    if (old != null) {
      update(kind + "/" + slot, old, Alert.newBuilder(old).setState(AlertState.RESOLVED));
      step.rows().remove(FIRING, kind + "/" + slot);
    }
  }

  /** Resolves the alerts in every slot. */
  public void resolve(String kind) {
    resolveIf(kind, alert -> true);
  }

  public void resolveIf(String kind, Predicate<Alert> over) {
    firing(kind + "/")
        .forEach(
            (id, alert) -> {
              if (over.test(alert)) {
                resolve(kind, id.substring(kind.length() + 1));
              }
            });
  }

  public void resolveAll() {
    firing("").values().forEach(alert -> resolve(alert.getKind()));
  }

  /** Has firing alerts follow a renamed target. They keep their ids. */
  public static void followRenames(Reactions.ForKind target) {
    target.follow(FIRING, (step, id, alert) -> step.alerts().adopt(id, alert));
    target.follow(ATTEMPTS, (step, run, number) -> step.rows().put(ATTEMPTS, run, number));
  }

  /** Forgets the firing alerts without resolving them, as they go on under another key. */
  public void release() {
    firing("")
        .forEach(
            (id, alert) -> {
              step.rows().remove(FIRING, id);
              step.signal(new Released(alert));
            });
  }

  /** Resolves the alerts among the rows of a renamed target that was gone before they came. */
  public void resolveMoved(List<MovedRow> rows) {
    var resolving =
        new FollowingTable<>(
            FIRING,
            (same, id, alert) ->
                step.publishAlert(
                    moved(alert)
                        .setState(AlertState.RESOLVED)
                        .setUpdatedAt(step.timestamp())
                        .build()),
            false);
    rows.stream()
        .filter(row -> row.getTable().equals(FIRING.name()))
        .forEach(row -> resolving.unpack(step, row));
  }

  /** An alert in the same slot was about the file that the renamed one has replaced. */
  private void adopt(String id, Alert alert) {
    resolve(alert.getKind(), id.substring(alert.getKind().length() + 1));
    step.rows().put(ANY, true);
    update(id, null, moved(alert));
  }

  private Alert.Builder moved(Alert alert) {
    String from = Objects.requireNonNull(alert.getPath());
    String to = step.key().path();
    return Alert.newBuilder(alert)
        .setKey(step.key().toString())
        .setPath(to)
        .setSummary(Shell.withPath(alert.getSummary(), from, to))
        .setAdvice(Shell.withPath(alert.getAdvice(), from, to));
  }

  /** Has the alert with this id, if it fires, show who has taken it in hand. */
  public void acknowledge(String alertId, Acknowledgement taken) {
    firing("")
        .forEach(
            (id, old) -> {
              if (old.getId().equals(alertId)) {
                update(id, old, Alert.newBuilder(old).setAcknowledgement(taken));
              }
            });
  }

  /** Has every firing alert show a verdict. */
  public void showVerdict(Verdict verdict) {
    String detail = verdict.getExplanation().isEmpty() ? null : verdict.getExplanation();
    firing("")
        .forEach(
            (id, old) ->
                update(
                    id,
                    old,
                    Alert.newBuilder(old)
                        .setVerdict(verdict.getOutcome())
                        .setVerdictDetail(detail)));
  }

  /** Has a run's alerts show its attempt, also those that fired before the news came. */
  public void setAttempt(Attempt attempt) {
    step.rows().put(ATTEMPTS, attempt.getRun(), attempt.getNumber());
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
        step.rows().get(ATTEMPTS, writer.getRun()), writer.getAttempt());
  }

  public void forgetAttempt(String run) {
    step.rows().remove(ATTEMPTS, run);
  }

  private Map<String, Alert> firing(String idPrefix) {
    return step.rows().get(ANY) == null ? Map.of() : step.rows().all(FIRING, idPrefix);
  }

  private void update(String id, @Nullable Alert old, Alert.Builder changed) {
    if (!changed.build().equals(old)) {
      Alert alert = changed.setUpdatedAt(step.timestamp()).build();
      step.rows().put(FIRING, id, alert);
      step.publishAlert(alert);
    }
  }

  private static String digest(Object... parts) {
    try {
      byte[] text = Arrays.toString(parts).getBytes(UTF_8);
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text), 0, 10);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}
