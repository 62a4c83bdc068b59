package dev.chunkwatch.queries.alerts;

import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.SilenceRules;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Finds, makes and ends silences. */
public final class SilenceQueries implements AutoCloseable {
  private final RecordSource source;
  private final LatestRecords<Silence> silences;

  public SilenceQueries(RecordSource source) {
    this.source = source;
    silences = new LatestRecords<>(source, RecordQuery.all(RecordType.SILENCES));
  }

  /** Oldest first. */
  public List<Silence> active() {
    Instant now = Instant.now();
    return silences.values().stream().filter(one -> SilenceRules.isActive(one, now)).toList();
  }

  /** The silence that replaces this one, and has ended by any host's clock. */
  public static Silence ended(Silence silence, String by) {
    return Silence.newBuilder(silence).setBy(by).setUntil(Instant.EPOCH).build();
  }

  /** Returns whether the monitor has published them all by the deadline. */
  public boolean publish(List<Silence> changed, Instant deadline) throws InterruptedException {
    source.append(
        changed.stream().map(one -> Map.entry(SilenceRules.key(one).toString(), one)).toList());
    return silences.await(() -> changed.stream().allMatch(this::isPublished), deadline);
  }

  @Override
  public void close() {
    silences.close();
  }

  private boolean isPublished(Silence silence) {
    Silence found = silences.byKey().get(SilenceRules.key(silence).toString());
    return found != null && found.getUntil().equals(silence.getUntil());
  }
}
