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
 */
public record TargetSummary(
    String key,
    @JsonIgnore @Nullable String jobText,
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
        state.getWriters(),
        state.getRemoved(),
        state.getBytesWritten(),
        state.getUnflushedBytes(),
        verdict == null ? null : verdict.getOutcome(),
        state.getUpdatedAt());
  }

  /** What somebody may know of it who did not write it last. */
  TargetSummary withheld() {
    String job = jobText == null ? null : JobId.WITHHELD.toString();
    return new TargetSummary(key, job, 0, removed, 0, 0, Outcome.UNVERIFIED, updatedAt);
  }

  public @Nullable JobId jobId() {
    return jobText == null ? null : JobId.parse(jobText);
  }

  @JsonProperty
  public @Nullable String job() {
    return jobText == null ? null : JobId.parse(jobText).name();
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
