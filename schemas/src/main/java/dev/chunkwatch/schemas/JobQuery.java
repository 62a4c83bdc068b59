package dev.chunkwatch.schemas;

import static java.util.stream.Collectors.joining;

import dev.chunkwatch.avro.Alert;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Selects jobs by name, user and cluster. A null part matches anything. */
public record JobQuery(@Nullable String name, @Nullable String user, @Nullable String cluster) {

  /** The query that finds this job and no other. */
  public static JobQuery of(JobId job) {
    return new JobQuery(job.name(), job.isBare() ? null : job.user(), job.cluster());
  }

  /** A bare job may be of any cluster, and its user is known only from its records. */
  public boolean matches(JobId job, @Nullable String owner) {
    return (name == null || name.equals(job.name()))
        && (user == null || user.equals(owner))
        && (cluster == null || job.isBare() || cluster.equals(job.cluster()));
  }

  public boolean matches(Alert alert) {
    return JobId.of(alert)
        .map(job -> matches(job, alert.getUser()))
        .orElse(name == null && user == null && cluster == null);
  }

  /**
   * The jobs that match. A bare one is left out if a later job has the same name and user.
   *
   * @param owners each known job's user
   */
  public List<JobId> among(Map<JobId, String> owners) {
    List<JobId> found =
        owners.keySet().stream().filter(job -> matches(job, owners.get(job))).toList();
    return found.stream()
        .filter(
            job ->
                !job.isBare()
                    || found.stream()
                        .noneMatch(
                            later ->
                                !later.isBare()
                                    && later.name().equals(job.name())
                                    && Objects.equals(later.user(), owners.get(job))))
        .sorted(Comparator.comparing(JobId::toString))
        .toList();
  }

  /** The user and the cluster, where they are given, by the names of their flags and parameters. */
  public Map<String, String> qualifiers() {
    Map<String, String> given = new LinkedHashMap<>();
    if (user != null) {
      given.put("user", user);
    }
    if (cluster != null) {
      given.put("cluster", cluster);
    }
    return given;
  }

  /** The qualifiers as flags of a command, each after a space. */
  public String flags() {
    return qualifiers().entrySet().stream()
        .map(part -> " --" + part.getKey() + "=" + Shell.quote(part.getValue()))
        .collect(joining());
  }
}
