package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.GateSummary;
import dev.chunkwatch.schemas.JobId;
import java.util.Optional;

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

  /** Its answers are up to date, or else fail. */
  public RecordSource records() {
    return site.records();
  }

  public ListingSnapshot lists() {
    return site.lists();
  }

  public GateSummary gate(JobId job) {
    return site.gate(job);
  }

  public Optional<Verdict> verdict(String key) {
    return site.verdict(key);
  }

  public SystemHealth health() {
    return site.health();
  }
}
