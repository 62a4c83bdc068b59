package dev.chunkwatch.streams.detector.openstorm;

import dev.chunkwatch.avro.OpenCount;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A job over all its nodes, or a user over all their jobs, opens and stats too fast on a shared
 * mount for two seconds or more. Counts are filed by when they happened, so neither a backlog nor
 * an outage of the monitor is a storm.
 */
public final class OpenStormDetector implements Detector {
  private static final String TIMER = "open-storm";
  static final Setting<Integer> PER_SECOND = Setting.count("open-storm.per-second", 1000);

  private static final long SLICE_MILLIS = 500;

  /** Each of this many slices in a row must be over the limit, which no single burst is. */
  private static final int STORM_SLICES = 4;

  private static final int KEPT_SLICES = 120;
  private static final int MAX_NAMES = 64;
  private static final int MAX_SHOWN = 5;
  private static final Duration CALM = Duration.ofSeconds(10);

  /** By mount. */
  private static final PrivateTable<Load> LOADS = new PrivateTable<>("opens", Load.class);

  static final class Load {
    /** By slice of the broker's clock, then by job. */
    final NavigableMap<Long, Map<String, Long>> slices = new TreeMap<>();

    /** By period of the broker's clock, the last two only: old counts say nothing of a storm. */
    final NavigableMap<Long, NavigableMap<String, Long>> paths = new TreeMap<>();

    /** Whose count began the storm. Its alert stays with that job. */
    @Nullable Writer first;

    long countedAt;
    long stormAt;
    long rateShown;
  }

  @Override
  public AlertKind kind() {
    return AlertKind.OPEN_STORM;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(PER_SECOND);
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    for (Key.Kind kind : List.of(Key.Kind.JOB, Key.Kind.MOUNT)) {
      reactions.of(kind).onEvent(OpenCount.class, OpenStormDetector::count);
      reactions.of(kind).onTimer(TIMER, OpenStormDetector::resolveIfCalm);
    }
  }

  private static void count(DetectorContext context, WriterEvent<OpenCount> event) {
    OpenCount count = event.body();
    Load load = context.rows().edit(LOADS, count.getMount(), Load::new);
    load.countedAt = context.now();
    context.wakeIn(TIMER, CALM);
    long period = context.timestamp().toEpochMilli() / CALM.toMillis();
    load.paths.headMap(period - 1).clear();
    Map<String, Long> paths = load.paths.computeIfAbsent(period, unused -> new TreeMap<>());
    count.getBusiest().forEach(path -> paths.merge(path.getPath(), path.getCount(), Long::sum));
    paths.keySet().retainAll(top(paths, MAX_NAMES));

    long end = event.time().toEpochMilli();
    long millis = Math.max(1, count.getNanos() / 1_000_000);
    long last = Math.floorDiv(end, SLICE_MILLIS);
    long first = Math.max(Math.floorDiv(end - millis, SLICE_MILLIS), last - KEPT_SLICES);
    for (long slice = first; slice <= last; slice++) {
      long overlap =
          Math.min(end, (slice + 1) * SLICE_MILLIS) - Math.max(end - millis, slice * SLICE_MILLIS);
      Map<String, Long> byJob = load.slices.computeIfAbsent(slice, unused -> new TreeMap<>());
      String job = JobId.text(event.writer());
      byJob.merge(
          byJob.size() < MAX_NAMES || byJob.containsKey(job) ? job : "",
          Math.round((double) count.getCount() * overlap / millis),
          Long::sum);
    }
    for (long start = first - STORM_SLICES + 1; start <= last; start++) {
      check(context, event, load, load.slices.subMap(start, start + STORM_SLICES).values());
    }
    while (load.slices.size() > KEPT_SLICES) {
      load.slices.pollFirstEntry();
    }
  }

  private static void check(
      DetectorContext context,
      WriterEvent<OpenCount> event,
      Load load,
      Collection<Map<String, Long>> slices) {
    double limit = context.setting(PER_SECOND) * SLICE_MILLIS / 1000.0;
    if (slices.size() < STORM_SLICES || slices.stream().anyMatch(slice -> sum(slice) < limit)) {
      return;
    }
    Map<String, Long> jobs = total(slices);
    boolean byUser = context.key().kind() == Key.Kind.MOUNT;
    // A job that makes a storm by itself has an alert of its own.
    if (byUser
        && jobs.entrySet().stream()
            .anyMatch(job -> !job.getKey().isEmpty() && job.getValue() >= limit * STORM_SLICES)) {
      return;
    }
    load.stormAt = context.now();
    long rate = sum(jobs) * 1000 / (STORM_SLICES * SLICE_MILLIS);
    // Each update notifies subscribers, so the figure is updated only when it has doubled.
    if (rate >= 2 * load.rateShown) {
      load.first = load.rateShown == 0 ? event.writer() : load.first;
      load.rateShown = rate;
      raise(context, event, load, byUser ? jobs.keySet() : Set.of());
    }
  }

  private static void raise(
      DetectorContext context, WriterEvent<OpenCount> event, Load load, Set<String> jobs) {
    String mount = event.body().getMount();
    Map<String, Long> paths = total(load.paths.values());
    List<String> busiest = top(paths, MAX_SHOWN);
    String who =
        jobs.isEmpty() ? "The job opens or stats" : "Together, this user's jobs open or stat";
    AlertDraft draft =
        AlertDraft.of(Severity.WARNING)
            .about(load.first)
            .mount(mount)
            .summary(
                "%s %s a second on the shared file system %s%s."
                    .formatted(
                        who,
                        Units.count(load.rateShown, "file"),
                        mount,
                        busiest.isEmpty() ? "" : ", most often " + busiest.get(0)))
            .advice(
                "Have the job remember what it has seen, keep files open, or work on node-local"
                    + " storage: this load slows the file system for everyone.")
            .evidence("rate", load.rateShown)
            .evidence("mount", mount)
            .evidence("busiest_paths", busiest)
            .evidence("opens_per_path", busiest.stream().map(paths::get).toList());
    if (!jobs.isEmpty()) {
      draft.evidence(
          "jobs",
          jobs.stream().filter(job -> !job.isEmpty()).map(job -> JobId.parse(job).name()).toList());
    }
    context.alerts().raise(mount, event.id(), draft);
  }

  private static void resolveIfCalm(DetectorContext context) {
    context
        .rows()
        .all(LOADS)
        .forEach(
            (mount, load) -> {
              if (load.rateShown > 0 && context.hasPassed(CALM, load.stormAt, TIMER)) {
                context.alerts().resolve(mount, "The rate has fallen.");
                context.rows().edit(LOADS, mount, Load::new).rateShown = 0;
              }
              if (context.hasPassed(CALM, load.countedAt, TIMER)) {
                context.rows().remove(LOADS, mount);
              }
            });
  }

  private static List<String> top(Map<String, Long> counts, int max) {
    return counts.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(max)
        .map(Map.Entry::getKey)
        .toList();
  }

  private static Map<String, Long> total(Collection<? extends Map<String, Long>> parts) {
    Map<String, Long> total = new TreeMap<>();
    parts.forEach(part -> part.forEach((name, count) -> total.merge(name, count, Long::sum)));
    return total;
  }

  private static long sum(Map<String, Long> counts) {
    return counts.values().stream().mapToLong(Long::longValue).sum();
  }
}
