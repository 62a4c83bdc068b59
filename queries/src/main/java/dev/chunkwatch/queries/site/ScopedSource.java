package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.JobId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Applies the site agent's rules to a source in this process, as for one request to the console. It
 * takes the viewer to be able to read no file of another user. One thread uses it.
 */
public final class ScopedSource implements RecordSource {
  private final RecordSource all;
  private final Rights rights;
  private final Map<String, Optional<String>> bareOwners = new HashMap<>();

  public ScopedSource(RecordSource all, Viewer viewer) {
    this.all = all;
    rights = new Rights(viewer, this::ownerOf, key -> false);
  }

  @Override
  public <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
    return all.open(query, new RecordFilter<>(rights, query, handler));
  }

  @Override
  public HistoryLedger history() {
    return all.history();
  }

  @Override
  public void append(List<? extends Map.Entry<String, ?>> keysAndBodies)
      throws InterruptedException {
    all.append(new RequestCheck(rights, this::latest, null).check(keysAndBodies));
  }

  /** The viewer's part of the event log. Closing it closes the whole. */
  public EventLog scope(EventLog whole) {
    return new ScopedLog(whole, rights);
  }

  /** A verdict on one of the viewer's own targets, without other users' jobs. */
  public Verdict shown(Verdict verdict) {
    return rights.viewer().operator() ? verdict : rights.shown(verdict);
  }

  private @Nullable String ownerOf(JobId job) {
    return job.isBare()
        ? bareOwners.computeIfAbsent(job.name(), this::findOwner).orElse(null)
        : job.user();
  }

  private Optional<String> findOwner(String name) {
    return Optional.ofNullable(
            latest(RecordQuery.of(RecordType.JOBS, Set.of(name)), any -> true).get(name))
        .map(record -> ((JobState) record.getBody()).getUser());
  }

  private <T extends SpecificRecordBase> Map<String, T> latest(
      RecordQuery<T> query, Predicate<T> wanted) {
    try (var records =
        new LatestRecords<>(all, query, value -> wanted.test(value) ? value : null)) {
      return records.byKey();
    }
  }
}
