package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import java.util.Map;
import java.util.Set;

/** Finds the records that say where a job's history lies in the event log. */
public record JobRecords(RecordSource source) {
  /** The latest record of each key of the jobs that have this name. */
  public Map<String, JobRecord> named(String name) {
    try (var records = new LatestRecords<>(source, RecordQuery.of(RecordType.JOBS, Set.of(name)))) {
      return records.byKey();
    }
  }
}
