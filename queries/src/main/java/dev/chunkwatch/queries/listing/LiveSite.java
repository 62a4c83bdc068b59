package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.queries.access.HostedCommand;
import dev.chunkwatch.queries.access.QueryService;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.index.SiteIndex;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.Role;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All that a console shows: a query service, and the lists that its index keeps up to date. */
public final class LiveSite implements Role {
  /** In {@code up} the lists share the heap with a broker, a monitor and a revalidator. */
  private static final int HEAP_SHARE = 5;

  private static final Duration STALE_AFTER = Duration.ofSeconds(20);

  private final SiteListing listing =
      new SiteListing(Runtime.getRuntime().maxMemory() / HEAP_SHARE);
  private final QueryService service;
  private volatile @Nullable Role monitor;

  /** The folder is for the {@link QueryService}, and is not touched before {@link #start}. */
  public LiveSite(KafkaCluster kafka, Path folder) {
    service = new QueryService(kafka, folder, listing);
  }

  public LiveSite start() {
    return start(null);
  }

  /** As {@link QueryService#start(HostedCommand)}. */
  public LiveSite start(@Nullable HostedCommand hosted) {
    service.start(hosted);
    return this;
  }

  /** Names the monitor in this process. Its long rests then count only while it is ready. */
  public void shareProcessWith(Role monitor) {
    this.monitor = monitor;
  }

  /** Its answers are up to date, or else fail. */
  RecordSource records() {
    return service.index();
  }

  /** The only way to its records from outside this package. */
  public SiteView viewOf(Viewer viewer) {
    return new SiteView(this, viewer);
  }

  ListingSnapshot lists() {
    return listing.snapshot();
  }

  /** A target's whole state, as fresh as the lists are. */
  Optional<FileState> file(String key) {
    return service.index().findPossiblyStale(RecordQuery.of(RecordType.FILES, Set.of(key))).stream()
        .findFirst();
  }

  public HistoryLedger history() {
    return records().history();
  }

  public Freshness freshness() {
    SiteIndex.IndexProgress progress = service.index().progress();
    Instant asOf = progress.asOf();
    Freshness.State state = Freshness.State.LOADING;
    if (asOf != null) {
      boolean live = asOf.plus(STALE_AFTER).isAfter(Instant.now()) && progress.problem() == null;
      state = live ? Freshness.State.LIVE : Freshness.State.STALE;
    }
    HistoryLedger history = history();
    HistoryLedger.Kind[] all = HistoryLedger.Kind.values();
    return new Freshness(
        state,
        asOf,
        progress.problem(),
        listing.dropped(),
        history.keptSince(all).orElse(null),
        history.notes(all));
  }

  /** As of the last successful read, so that the console's own outage is not blamed on monitors. */
  SystemHealth health() {
    Instant asOf = Objects.requireNonNullElse(service.index().progress().asOf(), Instant.EPOCH);
    Role own = monitor;
    return listing.health(asOf, own == null || own.isReady());
  }

  @Override
  public boolean isReady() {
    return freshness().state() == Freshness.State.LIVE;
  }

  @Override
  public void close() {
    service.close();
  }
}
