package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.schemas.SchedulerId;
import java.util.List;

/** The ids under which the scheduler knows a job. */
record SchedulerIds(JobState job) {
  /** Those of its latest submissions, oldest first. */
  List<String> submissions() {
    return job.getSubmissions();
  }

  /** Whether an id is that of a submission, of a task in one, or of its latest run. */
  boolean contains(String id) {
    return SchedulerId.parse(id).filter(parsed -> parsed.names(job)).isPresent();
  }
}
