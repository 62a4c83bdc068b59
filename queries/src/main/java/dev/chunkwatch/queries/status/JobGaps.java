package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Creator;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Verdicts;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which gaps count at a gate: those in an array that the job created and wrote only a part
 * of. A template and the other regions of a shared array are for other jobs to fill.
 */
final class JobGaps {
  private final Predicate<Creator> counts;

  /** With a {@code run}, the array must be that run's. */
  JobGaps(JobId job, @Nullable String run, boolean allowed) {
    String id = job.toString();
    counts =
        creator ->
            !allowed
                && creator.getJob().equals(id)
                && (run == null || creator.getRun().equals(run));
  }

  /** The target with the gaps that do not count lowered to info. */
  FileState applyTo(FileState file) {
    Verdict whole = file.getVerdict();
    if (whole == null || whole.getOutcomeBesideGaps() == null) {
      return file;
    }
    Verdict verdict = Verdict.newBuilder(whole).build();
    List<Finding> findings = verdict.getFindings();
    for (Finding finding : findings) {
      if (FindingKind.GAP.is(finding.getKind())) {
        Creator creator = whole.getGapCreators().get(finding.getArray());
        finding.setOutcome(
            creator != null && counts.test(creator) ? Outcome.UNVERIFIED : Outcome.INTACT);
      }
    }
    Verdicts.setFindings(verdict, findings);
    if (Verdicts.isSound(whole) && whole.getGapCreators().values().stream().noneMatch(counts)) {
      verdict.setOutcome(Outcome.INTACT);
      verdict.setExplanation("All stored data reads. Its gaps do not count against this job.");
    }
    return FileState.newBuilder(file).setVerdict(verdict).build();
  }
}
