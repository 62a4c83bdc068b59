package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.site.ScopedSource;
import dev.chunkwatch.queries.status.GateSummary;
import dev.chunkwatch.schemas.JobId;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The site as one viewer sees it. A console takes all that it shows from here. */
public final class SiteView {
  private final LiveSite site;
  private final Viewer viewer;

  SiteView(LiveSite site, Viewer viewer) {
    this.site = site;
    this.viewer = viewer;
  }

  public Viewer viewer() {
    return viewer;
  }

  /**
   * Its answers are up to date, or else fail. It checks a user's requests, and puts their name in.
   */
  public RecordSource records() {
    return viewer.operator() ? site.records() : scoped();
  }

  /** The viewer's part of an event log. Closing it closes that log. */
  public EventLog events(EventLog whole) {
    return viewer.operator() ? whole : scoped().scope(whole);
  }

  public ListingSnapshot lists() {
    return viewer.operator() ? site.lists() : site.lists().shares().of(viewer.user());
  }

  public GateSummary gate(JobId job) {
    return GateSummary.of(records(), job, site.health().monitoring() == SystemHealth.State.WORKING);
  }

  /** A target's whole verdict, as fresh as the lists are. Empty if it is another user's. */
  public Optional<Verdict> verdict(String key) {
    return site.file(key)
        .filter(file -> owns(JobId.of(file).orElse(null)))
        .map(FileState::getVerdict)
        .map(scoped()::shown);
  }

  /** Whether the viewer may act on what this job wrote last. */
  public boolean owns(@Nullable JobId job) {
    return viewer.operator() || viewer.sees(owner(job));
  }

  /** A user gets no agents, whose rows name other users, but learns whether monitors keep up. */
  public SystemHealth health() {
    SystemHealth all = site.health();
    return viewer.operator()
        ? all
        : new SystemHealth(all.partitions(), all.unattended(), all.monitors(), List.of());
  }

  private ScopedSource scoped() {
    return new ScopedSource(site.records(), viewer);
  }

  private @Nullable String owner(@Nullable JobId job) {
    return job != null && !job.isBare() ? job.user() : site.lists().shares().owner(job);
  }
}
