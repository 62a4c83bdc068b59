package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.queries.alerts.AlertRedaction;
import dev.chunkwatch.schemas.JobId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's records, divided among their users. A user's lists, counts and searches are made
 * from their share alone, so they cannot show anybody else's.
 *
 * <p>A target is its last writer's. One that a user wrote earlier, or has an alert about, is in
 * their share by name only.
 */
final class UserShares {
  private static final ListingSnapshot NOTHING =
      new ListingSnapshot(List.of(), List.of(), List.of(), List.of());

  private final Map<JobId, String> bareOwners = new HashMap<>();
  private final Map<String, TargetRow> targets;
  private final Map<String, Share> shares = new HashMap<>();

  private final class Share {
    final Map<String, TargetSummary> own = new LinkedHashMap<>();
    final List<SiteListing.JobLink> links = new ArrayList<>();
    final List<ListedJob> jobs = new ArrayList<>();
    final List<Alert> alerts = new ArrayList<>();
    @Nullable ListingSnapshot lists;

    synchronized ListingSnapshot lists(String user) {
      if (lists == null) {
        links.stream()
            .filter(SiteListing.JobLink::written)
            .forEach(link -> name(link.target(), user));
        alerts.forEach(alert -> name(alert.getKey(), user));
        List<Alert> shown = alerts.stream().map(AlertRedaction::forOwner).toList();
        lists = new ListingSnapshot(List.copyOf(own.values()), links, jobs, shown);
      }
      return lists;
    }

    private void name(String key, String user) {
      TargetRow row = targets.get(key);
      if (row != null) {
        own.computeIfAbsent(key, same -> row.target().withheldFrom(user));
      }
    }
  }

  UserShares(
      Map<String, TargetRow> targets,
      List<SiteListing.JobLink> links,
      List<ListedJob> jobs,
      List<Alert> alerts) {
    this.targets = targets;
    for (ListedJob job : jobs) {
      if (job.id().isBare() && job.state().getUser() != null) {
        bareOwners.put(job.id(), job.state().getUser());
      }
      share(owner(job.id())).jobs.add(job);
    }
    links.forEach(link -> share(owner(link.job())).links.add(link));
    alerts.forEach(alert -> share(alert.getUser()).alerts.add(alert));
    targets.forEach((key, row) -> share(owner(row.target().jobId())).own.put(key, row.target()));
  }

  ListingSnapshot of(String user) {
    Share share = user.isEmpty() ? null : shares.get(user);
    return share == null ? NOTHING : share.lists(user);
  }

  /** Null if it is not known. */
  @Nullable String owner(@Nullable JobId job) {
    return job == null ? null : job.isBare() ? bareOwners.get(job) : job.user();
  }

  /** What has no user goes under the empty name, which nobody is given. */
  private Share share(@Nullable String user) {
    return shares.computeIfAbsent(user == null ? "" : user, unknown -> new Share());
  }
}
