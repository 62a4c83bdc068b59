package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Health;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.PartitionHealth;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The latest records of the topics. One thread puts them, where null deletes and a key that does
 * not fit throws {@link IllegalArgumentException}, and any number read.
 */
public final class SiteListing {
  /** On a busy cluster each request finds news, and sorting it may take this share of a core. */
  private static final int SNAPSHOT_SHARE = 5;

  private static final int ALERT_BYTES = 1000;

  private final BoundedMap<TargetSummary> targets;
  private final BoundedMap<Member> members;
  private final BoundedMap<Job> jobs;
  private final BoundedMap<Alert> alerts;
  private final BoundedMap<AgentHealth> agents;
  private final Map<Integer, PartitionHealth> partitions = new HashMap<>();
  private long changes;

  /** Held while a snapshot is made, which must not keep records waiting. */
  private final Object sorting = new Object();

  private ListingSnapshot snapshot =
      new ListingSnapshot(List.of(), List.of(), List.of(), List.of());
  private long snapshotChanges;
  private long nextSnapshotNanos = System.nanoTime();

  record Job(JobId id, JobState state) {}

  /** {@code key} is the record's, which holds both the job's id and the target's key. */
  record Member(String key, boolean written) {
    JobId job() {
      return JobId.parse(Topics.jobOf(key));
    }

    String target() {
      return key.substring(key.indexOf('\0') + 1);
    }
  }

  /** It keeps about this many bytes, and a snapshot takes a third as much again. */
  public SiteListing(long bytes) {
    long percent = bytes / 100;
    targets =
        new BoundedMap<>(
            35 * percent,
            target -> 0,
            target -> target.state().compareTo(TargetState.WRITING) <= 0);
    members = new BoundedMap<>(25 * percent, member -> 0, member -> false);
    alerts = new BoundedMap<>(30 * percent, SiteListing::bytesOf, ListingSnapshot::fires);
    jobs =
        new BoundedMap<>(
            8 * percent,
            job -> job.state().toString().length(),
            job -> job.state().getActiveRuns() > 0);
    agents =
        new BoundedMap<>(2 * percent, agent -> agent.toString().length(), AgentHealth::getLost);
  }

  public synchronized void putFile(
      String key, @Nullable FileState state, TargetSummary.Place place) {
    if (Key.parse(key).kind() != Key.Kind.TARGET) {
      throw new IllegalArgumentException("not a target's key: " + key);
    }
    targets.put(key, state == null ? null : TargetSummary.of(key, state, place));
    changes++;
  }

  public synchronized void putJob(String key, @Nullable JobRecord record) {
    Object body = record == null ? null : record.getBody();
    // A question about a job that never was is answered with a state too.
    jobs.put(
        key,
        body instanceof JobState state && state.getFirstOffset() >= 0
            ? new Job(JobId.parse(key), state)
            : null);
    members.put(key, body instanceof JobTarget used ? new Member(key, used.getWritten()) : null);
    changes++;
  }

  public synchronized void putAlert(String id, @Nullable Alert alert) {
    if (alert != null && !AlertJson.evidence(alert).isObject()) {
      throw new IllegalArgumentException("the evidence of alert " + id + " is no object");
    }
    alerts.put(id, alert);
    changes++;
  }

  public synchronized void putHealth(String key, @Nullable Health health) {
    Object body = health == null ? null : health.getBody();
    if (body instanceof PartitionHealth progress) {
      partitions.put(Integer.parseInt(Key.parse(key).name()), progress);
    } else {
      agents.put(key, (AgentHealth) body);
    }
  }

  /** How many records had to make room. */
  public synchronized long dropped() {
    return targets.dropped()
        + members.dropped()
        + jobs.dropped()
        + alerts.dropped()
        + agents.dropped();
  }

  /** Judged at {@code time}, for a log of so many partitions. */
  public synchronized SystemHealth checkup(int partitionCount, Instant time) {
    return SystemHealth.of(partitions, partitionCount, agents.values(), time);
  }

  public ListingSnapshot snapshot() {
    synchronized (sorting) {
      long start = System.nanoTime();
      List<TargetSummary> allTargets;
      List<Member> allMembers;
      boolean lacksMembers;
      List<Job> allJobs;
      List<Alert> allAlerts;
      synchronized (this) {
        if (snapshotChanges == changes || start - nextSnapshotNanos < 0) {
          return snapshot;
        }
        snapshotChanges = changes;
        allTargets = targets.values();
        allMembers = members.values();
        lacksMembers = members.dropped() > 0;
        allJobs = jobs.values();
        allAlerts = alerts.values();
      }
      snapshot =
          new ListingSnapshot(
              allTargets,
              lacksMembers ? withLastWriters(allMembers, allTargets) : allMembers,
              allJobs,
              allAlerts);
      nextSnapshotNanos = start + (System.nanoTime() - start) * SNAPSHOT_SHARE;
      return snapshot;
    }
  }

  /** A job must not lose its damaged targets because the links to them had to make room. */
  private static List<Member> withLastWriters(List<Member> known, List<TargetSummary> allTargets) {
    Map<String, Member> all = new HashMap<>();
    known.forEach(member -> all.put(member.key(), member));
    for (TargetSummary target : allTargets) {
      if (target.jobId() != null) {
        String key = Topics.jobTargetKey(target.jobId().toString(), target.key());
        all.putIfAbsent(key, new Member(key, true));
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
