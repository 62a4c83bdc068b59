package dev.chunkwatch.queries.listing;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A file state without the body of its verdict, which can be a thousand times as large.
 *
 * @param jobText the id of the job that wrote it last
 * @param refusedJob one that wrote it since, but whose user could not read it
 * @param removed also if its own file system says that it is not there
 */
public record TargetSummary(
    String key,
    @JsonIgnore @Nullable String jobText,
    @JsonIgnore @Nullable JobId refusedJob,
    int writers,
    boolean removed,
    long bytesWritten,
    long unflushedBytes,
    @Nullable Outcome verdict,
    Instant updatedAt) {

  static TargetSummary of(String key, FileState state) {
    Verdict verdict = state.getVerdict();
    return new TargetSummary(
        key,
        JobId.of(state).map(job -> job.toString().intern()).orElse(null),
        state.getRefusedJobId() == null ? null : JobId.parse(state.getRefusedJobId()),
        state.getWriters(),
        state.getRemoved() || isProvenGone(state),
        state.getBytesWritten(),
        state.getUnflushedBytes(),
        verdict == null ? null : verdict.getOutcome(),
        state.getUpdatedAt());
  }

  /** A path that is missing from another file system may only be unmounted there. */
  private static boolean isProvenGone(FileState state) {
    Verdict verdict = state.getVerdict();
    return verdict != null
        && verdict.getMissing()
        && verdict.getMount() != null
        && verdict.getMount().equals(state.getMount());
  }

  /** What a user may know of it whose verdict it does not bear. */
  TargetSummary withheldFrom(String user) {
    if (refusedJob != null && refusedJob.user().equals(user)) {
      long bytes = jobText == null ? bytesWritten : 0;
      return new TargetSummary(
          key, null, refusedJob, 0, removed, bytes, 0, Outcome.UNVERIFIED, updatedAt);
    }
    String job = jobText == null ? null : JobId.WITHHELD.toString();
    return new TargetSummary(key, job, null, 0, removed, 0, 0, Outcome.UNVERIFIED, updatedAt);
  }

  /** The job to name as its writer. Only {@link #jobId} gives a right to its verdict. */
  public @Nullable JobId writerJob() {
    return jobText == null ? refusedJob : jobId();
  }

  public @Nullable JobId jobId() {
    return jobText == null ? null : JobId.parse(jobText);
  }

  @JsonProperty
  public @Nullable String job() {
    JobId job = writerJob();
    return job == null ? null : job.name();
  }

  @JsonProperty
  public String path() {
    return Key.parse(key).path();
  }

  @JsonProperty
  public @Nullable String host() {
    return Key.parse(key).host();
  }

  /** The verdict's outcome, unless the target is removed or being written. */
  @JsonProperty
  public TargetState state() {
    if (removed) {
      return TargetState.REMOVED;
    } else if (writers > 0) {
      return TargetState.WRITING;
    }
    return verdict == null ? TargetState.UNCHECKED : TargetState.valueOf(verdict.name());
  }

  /** The host and the path, without the cost of parsing the key. */
  String name() {
    return key.substring(key.indexOf(':'));
  }
}
