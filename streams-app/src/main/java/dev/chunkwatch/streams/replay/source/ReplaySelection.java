package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.Rules;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What to replay. With neither a job nor a path, it is everything that an export was made for.
 *
 * @param job a job's id
 * @param path a target, a path inside a store, or a folder of targets
 * @param target narrows the path to exactly one target
 * @param since the story leaves out earlier events, but the rules still see them
 * @param until the replay stops here, so alerts are as they were then
 * @param overrides values for the rules' settings, in place of the recorded ones
 */
public record ReplaySelection(
    @Nullable String job,
    @Nullable String path,
    @Nullable Key target,
    @Nullable Instant since,
    @Nullable Instant until,
    Map<String, String> overrides) {

  /**
   * Checks the overrides.
   *
   * @throws IllegalArgumentException if one is not a setting of the rules, or its value does not
   *     parse
   */
  public ReplaySelection {
    overrides = Map.copyOf(overrides);
    overrides.forEach((key, value) -> new Settings(Map.of(key, value)).get(setting(key)));
  }

  public static ReplaySelection job(String id) {
    return new ReplaySelection(id, null, null, null, null, Map.of());
  }

  public static ReplaySelection path(String absolute) {
    return new ReplaySelection(null, absolute, null, null, null, Map.of());
  }

  public static ReplaySelection target(Key key) {
    return new ReplaySelection(null, key.path(), key, null, null, Map.of());
  }

  public ReplaySelection between(@Nullable Instant since, @Nullable Instant until) {
    return new ReplaySelection(job, path, target, since, until, overrides);
  }

  public ReplaySelection ofJob(String id) {
    return new ReplaySelection(id, path, target, since, until, overrides);
  }

  public ReplaySelection with(Map<String, String> overrides) {
    return new ReplaySelection(job, path, target, since, until, overrides);
  }

  /** Such as "job mc-17". It is not escaped. */
  public String subject() {
    if (job == null) {
      return Objects.requireNonNullElse(path, "everything");
    }
    String name = JobId.parse(job).name();
    return path == null ? "job " + name : path + " in job " + name;
  }

  static Setting<?> setting(String key) {
    return Rules.SETTINGS.stream()
        .filter(setting -> setting.key().equals(key))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(key + " is not a setting of the rules"));
  }

  /** Fills in what this selection leaves open from the one that an export was made for. */
  public ReplaySelection within(ReplaySelection read) {
    boolean open = job == null && path == null;
    return new ReplaySelection(
        open ? read.job : job,
        open ? read.path : path,
        open ? read.target : target,
        since == null ? read.since : since,
        until == null ? read.until : until,
        overrides);
  }

  public boolean isPartOf(ReplaySelection whole) {
    return (whole.job == null || whole.job.equals(job))
        && (whole.path == null
            || (path != null && (path.equals(whole.path) || isBelow(path, whole.path))))
        && (whole.since == null || (since != null && !whole.isTooEarly(since)))
        && (whole.until == null || (until != null && !whole.isTooLate(until)));
  }

  public boolean covers(Writer writer) {
    return job == null || job.equals(JobId.text(writer));
  }

  public boolean covers(Key key) {
    return key.kind() == Key.Kind.TARGET
        && (target == null ? coversPath(key.path()) : target.equals(key));
  }

  public boolean covers(Alert alert) {
    return (job == null || JobId.of(alert).equals(Optional.of(JobId.parse(job))))
        && (path == null || (alert.getPath() != null && coversPath(alert.getPath())));
  }

  public boolean isTooEarly(Instant time) {
    return since != null && time.isBefore(since);
  }

  public boolean isTooLate(Instant time) {
    return until != null && time.isAfter(until);
  }

  private boolean coversPath(String other) {
    return path == null || path.equals(other) || isBelow(other, path) || isBelow(path, other);
  }

  private static boolean isBelow(String path, String folder) {
    return path.startsWith(folder.endsWith("/") ? folder : folder + "/");
  }
}
