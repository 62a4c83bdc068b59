package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Health;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.PartitionHealth;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.index.IndexListener;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A summary of the site's latest records, from which lists are made. One thread puts records, and
 * any number read. A record whose key or value is malformed throws {@link
 * IllegalArgumentException}.
 */
final class SiteListing implements IndexListener {
  /**
   * On a busy cluster each request finds changes. Sorting takes at most one part in this many of a
   * core.
   */
  private static final int SNAPSHOT_SHARE = 5;

  private static final int ALERT_BYTES = 1000;
  private static final int TARGET_KEY_BYTES = 200;

  private final BoundedMap<TargetSummary> targets;
  private final BoundedMap<JobLink> links;
  private final BoundedMap<ListedJob> jobs;
  private final BoundedMap<ListedJob.Correction> corrections;
  private final BoundedMap<Alert> alerts;
  private final BoundedMap<AgentHealth> agents;
  private final Map<Integer, PartitionHealth> partitions = new HashMap<>();
  private int partitionCount;
  private long changes;

  /** Held while a snapshot is made, which must not keep records waiting. */
  private final Object sorting = new Object();

  private ListingSnapshot snapshot =
      new ListingSnapshot(List.of(), List.of(), List.of(), List.of());
  private long snapshotChanges;
  private long nextSnapshotNanos = System.nanoTime();

  /** {@code key} is the record's, which holds both the job's id and the target's key. */
  record JobLink(String key, boolean written) {
    JobId job() {
      return JobId.parse(Topics.jobOf(key));
    }

    String target() {
      return key.substring(key.indexOf('\0') + 1);
    }
  }

  /** It keeps about this many bytes, and a snapshot takes a third as much again. */
  SiteListing(long bytes) {
    long percent = bytes / 100;
    targets =
        new BoundedMap<>(
            35 * percent,
            target -> 0,
            target -> target.state().compareTo(TargetState.WRITING) <= 0);
    links = new BoundedMap<>(25 * percent, link -> 0, link -> false);
    corrections =
        new BoundedMap<>(
            5 * percent, one -> 2 * one.job().length() + TARGET_KEY_BYTES, one -> false);
    alerts = new BoundedMap<>(25 * percent, SiteListing::bytesOf, AlertQueries::isStanding);
    jobs =
        new BoundedMap<>(
            8 * percent,
            job -> job.state().toString().length(),
            job -> job.state().getActiveRuns() > 0);
    agents =
        new BoundedMap<>(2 * percent, agent -> agent.toString().length(), AgentHealth::getLost);
  }

  @Override
  public synchronized void putFile(String key, @Nullable FileState state) {
    if (Key.parse(key).kind() != Key.Kind.TARGET) {
      throw new IllegalArgumentException("not a target's key: " + key);
    }
    targets.put(key, state == null ? null : TargetSummary.of(key, state));
    changes++;
  }

  @Override
  public synchronized void putJob(String key, @Nullable JobRecord record) {
    Object body = record == null ? null : record.getBody();
    // A question about a job that never was is answered with a state too.
    jobs.put(
        key,
        body instanceof JobState state && state.getFirstOffset() >= 0
            ? new ListedJob(JobId.parse(key), state)
            : null);
    links.put(key, body instanceof JobTarget used ? new JobLink(key, used.getWritten()) : null);
    corrections.put(
        key,
        body != null && ListedJob.Correction.isOne(body)
            ? new ListedJob.Correction(Topics.jobOf(key), body)
            : null);
    changes++;
  }

  @Override
  public synchronized void putAlert(String id, @Nullable Alert alert) {
    if (alert != null && !AlertJson.evidence(alert).isObject()) {
      throw new IllegalArgumentException("the evidence of alert " + id + " is no object");
    }
    alerts.put(id, alert);
    changes++;
  }

  @Override
  public synchronized void putHealth(String key, @Nullable Health health) {
    Object body = health == null ? null : health.getBody();
    if (body instanceof PartitionHealth progress) {
      partitions.put(Integer.parseInt(Key.parse(key).name()), progress);
    } else {
      agents.put(key, (AgentHealth) body);
    }
  }

  @Override
  public synchronized void setPartitionCount(int count) {
    partitionCount = count;
  }

  /** How many records were dropped to stay within the memory budget. */
  synchronized long dropped() {
    return targets.dropped()
        + links.dropped()
        + jobs.dropped()
        + corrections.dropped()
        + alerts.dropped()
        + agents.dropped();
  }

  /** Judged at {@code time}. A monitor that is known to have failed is not taken to rest. */
  synchronized SystemHealth health(Instant time, boolean mayRest) {
    return SystemHealth.of(partitions, partitionCount, agents.values(), time, mayRest);
  }

  ListingSnapshot snapshot() {
    synchronized (sorting) {
      long start = System.nanoTime();
      List<TargetSummary> allTargets;
      List<JobLink> allLinks;
      boolean lacksLinks;
      List<ListedJob> allJobs;
      List<ListedJob.Correction> allCorrections;
      List<Alert> allAlerts;
      synchronized (this) {
        if (snapshotChanges == changes || start - nextSnapshotNanos < 0) {
          return snapshot;
        }
        snapshotChanges = changes;
        allTargets = targets.values();
        allLinks = links.values();
        lacksLinks = links.dropped() > 0;
        allJobs = jobs.values();
        allCorrections = corrections.values();
        allAlerts = alerts.values();
      }
      snapshot =
          new ListingSnapshot(
              allTargets,
              lacksLinks ? withLastWriters(allLinks, allTargets) : allLinks,
              corrected(allJobs, allCorrections),
              allAlerts);
      nextSnapshotNanos = start + (System.nanoTime() - start) * SNAPSHOT_SHARE;
      return snapshot;
    }
  }

  private static List<ListedJob> corrected(
      List<ListedJob> all, List<ListedJob.Correction> corrections) {
    var byJob = corrections.stream().collect(Collectors.groupingBy(ListedJob.Correction::job));
    return all.stream()
        .map(job -> job.with(byJob.getOrDefault(job.id().toString(), List.of())))
        .toList();
  }

  /** A job must not lose its damaged targets because the links to them were dropped. */
  private static List<JobLink> withLastWriters(
      List<JobLink> known, List<TargetSummary> allTargets) {
    Map<String, JobLink> all = new HashMap<>();
    known.forEach(link -> all.put(link.key(), link));
    for (TargetSummary target : allTargets) {
      if (target.jobId() != null) {
        String key = Topics.jobTargetKey(target.jobId().toString(), target.key());
        all.putIfAbsent(key, new JobLink(key, true));
      }
    }
    return List.copyOf(all.values());
  }

  private static int bytesOf(Alert alert) {
    return ALERT_BYTES
        + alert.getSummary().length()
        + alert.getAdvice().length()
        + alert.getEvidence().length()
        + 2 * alert.getKey().length();
  }
}
