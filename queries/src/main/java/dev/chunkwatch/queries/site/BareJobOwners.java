package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.JobId;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Knows the users of the jobs that release 0.1.0 stored, whose ids name none. It reads the jobs
 * topic when it is first asked, and from then on only what is new.
 */
final class BareJobOwners {
  private final SharedReaders readers;
  private final Map<String, String> owners = new ConcurrentHashMap<>();
  private Map<Integer, Long> offsets = Map.of();

  BareJobOwners(SharedReaders readers) {
    this.readers = readers;
  }

  /** Gives each job's user, or null, as it was when that was first needed. One thread uses it. */
  Function<JobId, @Nullable String> forOneQuestion() {
    AtomicBoolean current = new AtomicBoolean();
    return job -> {
      if (!job.isBare()) {
        return job.user();
      } else if (!current.getAndSet(true)) {
        catchUp();
      }
      return owners.get(job.name());
    };
  }

  private synchronized void catchUp() {
    offsets =
        readers.read(
            RecordQuery.all(RecordType.JOBS),
            offsets,
            record -> {
              // An owner is kept after the job has expired, to pass its tombstones on.
              if (record.value() != null
                  && record.value().getBody() instanceof JobState state
                  && state.getUser() != null
                  && JobId.parse(record.key()).isBare()) {
                owners.put(record.key(), state.getUser());
              }
            });
  }
}
