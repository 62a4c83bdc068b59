package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.JobBytes;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.schemas.JobId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the jobs topic says of a job.
 *
 * @param bytesByTarget what it wrote to those targets that other jobs have written too
 * @param renamed the keys of targets that it now has under another
 */
record ListedJob(JobId id, JobState state, Map<String, Long> bytesByTarget, Set<String> renamed) {
  ListedJob(JobId id, JobState state) {
    this(id, state, Map.of(), Set.of());
  }

  /** A record that corrects the figures of the job with the id {@code job}. */
  record Correction(String job, Object body) {
    static boolean isOne(Object body) {
      return body instanceof JobBytes || (body instanceof Displaced moved && moved.getTo() != null);
    }
  }

  ListedJob with(List<Correction> corrections) {
    if (corrections.isEmpty()) {
      return this;
    }
    Map<String, Long> bytes = new HashMap<>();
    Set<String> gone = new HashSet<>();
    for (Correction correction : corrections) {
      if (correction.body() instanceof JobBytes share) {
        bytes.put(share.getTarget(), share.getBytesWritten());
      } else if (correction.body() instanceof Displaced moved) {
        gone.add(moved.getTarget());
      }
    }
    return new ListedJob(id, state, bytes, gone);
  }
}
