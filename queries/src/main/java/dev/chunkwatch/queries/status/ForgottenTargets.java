package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.LogSpan;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The targets of a job that the monitor has forgotten, for their age or to make room, while it
 * still knows the job. To leave them out would let the job pass on the rest.
 */
final class ForgottenTargets {
  /** None is forgotten sooner, and until then its records may be yet to come. */
  private static final Duration MIN_AGE = Duration.ofMinutes(1);

  private ForgottenTargets() {}

  /** By key, with an unverified verdict. A target withdraws its span when it is forgotten. */
  static Map<String, FileState> of(
      JobView job,
      Predicate<String> wanted,
      Map<String, FileState> files,
      Map<String, Displaced> displaced) {
    Set<String> spanned = new HashSet<>();
    job.all(LogSpan.class).forEach(span -> spanned.add(span.getKey()));
    Set<String> renamed = new HashSet<>();
    displaced.values().forEach(rename -> renamed.add(rename.getTo()));
    Instant recent = Instant.now().minus(MIN_AGE);
    Map<String, FileState> forgotten = new HashMap<>();
    for (JobTarget target : job.all(JobTarget.class)) {
      String key = target.getTarget();
      FileState file = files.get(key);
      Displaced gone = displaced.get(key);
      boolean due =
          gone == null || (file == null && gone.getTo() == null && !JobOutput.isBy(job, gone));
      // What another job has written there since cannot be told from this job's work any more.
      boolean unknown =
          file == null || (file.getJob() != null && !job.wroteLast(file) && !renamed.contains(key));
      if (target.getWritten()
          && wanted.test(key)
          && due
          && unknown
          && !spanned.contains(key)
          && target.getSince().isBefore(recent)) {
        forgotten.put(key, unverified(Key.parse(key), target.getSince()));
      }
    }
    return forgotten;
  }

  /** A sentence for the gate, if there are any among these. */
  static Optional<String> describe(List<FileState> targets, HistoryLedger history) {
    long count = targets.stream().filter(ForgottenTargets::isOne).count();
    String why =
        history
            .loss(HistoryLedger.Kind.STATE)
            .orElse("To remember targets for longer, raise digests.retention.");
    return count == 0
        ? Optional.empty()
        : Optional.of(
            "Nothing is known any more of %s; chunkwatch revalidate checks the bytes anew. %s"
                .formatted(Units.count(count, "target"), why));
  }

  private static boolean isOne(FileState file) {
    return file.getVerdict() != null
        && file.getVerdict().getFindings().stream()
            .anyMatch(finding -> finding.getKind().equals(FindingKind.FORGOTTEN.word()));
  }

  private static FileState unverified(Key key, Instant since) {
    String why = "The job wrote it, but its history and verdict have since been dropped.";
    var finding =
        new Finding(FindingKind.FORGOTTEN.word(), Outcome.UNVERIFIED, null, null, null, why);
    Verdict verdict =
        Verdict.newBuilder()
            .setRequest("")
            .setPath(key.path())
            .setFormat("unknown")
            .setOutcome(Outcome.UNVERIFIED)
            .setExplanation(why)
            .setFindings(List.of(finding))
            .setCheckedAt(since)
            .build();
    return FileState.newBuilder()
        .setPath(key.path())
        .setHost(key.host())
        .setWriters(0)
        .setRemoved(false)
        .setBytesWritten(0)
        .setUnflushedBytes(0)
        .setVerdict(verdict)
        .setUpdatedAt(since)
        .build();
  }
}
