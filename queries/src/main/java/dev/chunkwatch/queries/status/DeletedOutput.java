package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.avro.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Bad output that somebody has deleted. It counts against the attempt that lost it, and not against
 * a later one, which may well write elsewhere.
 */
final class DeletedOutput {
  private final List<Alert> alerts = new ArrayList<>();

  /** The keys of the targets that earlier attempts lost. */
  private final Set<String> outdated = new HashSet<>();

  DeletedOutput(JobView job) {
    Map<String, Integer> attempts = new HashMap<>();
    job.all(JobTask.class).forEach(task -> attempts.put(task.getTask(), task.getAttempt()));
    int ofWholeJob = job.state().map(JobState::getAttempt).orElse(0);
    for (Alert alert : job.alerts()) {
      int latest = alert.getTask() == null ? ofWholeJob : attempts.getOrDefault(alert.getTask(), 0);
      if (alert.getUnrepaired() == Unrepaired.DELETED
          && Objects.requireNonNullElse(alert.getAttempt(), 1) < latest) {
        outdated.add(alert.getKey());
      } else {
        alerts.add(alert);
      }
    }
  }

  /** The job's alerts, without those about what earlier attempts lost. */
  List<Alert> alerts() {
    return alerts;
  }

  boolean counts(FileState target) {
    Verdict verdict = target.getVerdict();
    boolean gone = target.getRemoved() || (verdict != null && verdict.getMissing());
    return !gone || !outdated.contains(JobOutput.keyOf(target));
  }
}
