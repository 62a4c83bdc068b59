package dev.chunkwatch.streams.detector.spacelow;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.SpaceSample;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.content.KnownFlaws;
import dev.chunkwatch.streams.projection.job.TrackedJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** At the present rate, a file system that the job writes to fills soon. */
public final class SpaceLowDetector implements Detector {
  static final Setting<Duration> WITHIN = Setting.duration("space-low.within", "10m");

  private static final int RECENT_SAMPLES = 30;
  private static final int MIN_SAMPLES = 3;

  /** By node, boot and limit, since only one node's clock gives a rate. */
  private static final PrivateTable<Trend> TRENDS = new PrivateTable<>("space", Trend.class);

  /** In bytes, or in inodes. */
  private record Room(boolean inodes, long free, long total) {
    String describe(long amount) {
      return inodes ? Units.count(amount, "inode") : Units.bytes(amount);
    }
  }

  record Point(long nanos, long free) {}

  static final class Trend {
    /** The time of the last sample. It outlasts the job, since samples can be sent again. */
    long latest;

    long mostFree;
    final List<Point> recent = new ArrayList<>();
  }

  @Override
  public AlertKind kind() {
    return AlertKind.SPACE_LOW;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(WITHIN);
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.onEvent(SpaceSample.class, SpaceLowDetector::sample);
    job.on(Signal.Idle.class, (context, idle) -> reset(context));
  }

  private static void reset(DetectorContext context) {
    if (TrackedJob.of(context).hasFailedRuns() || KnownFlaws.any(context)) {
      context.alerts().supersede(slot -> true, "The job has failed.");
    } else {
      context.alerts().resolveAll("The job has ended.");
    }
    context
        .rows()
        .all(TRENDS)
        .forEach(
            (id, old) -> {
              if (!old.recent.isEmpty()) {
                context.rows().put(TRENDS, id, new Trend()).latest = old.latest;
              }
            });
  }

  private static void sample(DetectorContext context, WriterEvent<SpaceSample> event) {
    SpaceSample space = event.body();
    follow(context, event, new Room(false, space.getFreeBytes(), space.getTotalBytes()));
    if (space.getFreeInodes() != null && space.getTotalInodes() != null) {
      follow(context, event, new Room(true, space.getFreeInodes(), space.getTotalInodes()));
    }
  }

  private static void follow(DetectorContext context, WriterEvent<SpaceSample> event, Room room) {
    SpaceSample space = event.body();
    long free = room.free();
    String limit =
        Objects.requireNonNullElse(space.getFolder(), space.getMount())
            + (room.inodes() ? " inodes" : "");
    String id = String.join(" ", event.writer().getNode(), event.writer().getBootId(), limit);
    Trend trend = context.rows().edit(TRENDS, id, Trend::new);
    List<Point> recent = trend.recent;
    if (event.nanos() <= trend.latest) {
      return;
    }
    trend.latest = event.nanos();
    trend.mostFree = Math.max(trend.mostFree, free);
    recent.add(new Point(event.nanos(), free));
    if (recent.size() > RECENT_SAMPLES) {
      recent.remove(0);
    }
    if (recent.size() < MIN_SAMPLES) {
      return;
    }
    double perSecond =
        (recent.get(0).free() - free) * 1e9 / (event.nanos() - recent.get(0).nanos());
    double secondsLeft = perSecond > 0 ? free / perSecond : Double.POSITIVE_INFINITY;
    long within = context.setting(WITHIN).toSeconds();
    String slot = space.getShared() ? limit : event.writer().getHost() + ":" + limit;
    if (secondsLeft <= within && isCredible(trend, room) && !context.alerts().isFiring(slot)) {
      context
          .alerts()
          .raise(slot, Long.toString(context.offset()), draft(event, room, perSecond, secondsLeft));
    } else if (secondsLeft > 2 * within && free > 0) {
      context.alerts().resolve(slot, "The file system no longer fills that fast.");
    }
  }

  /**
   * Any burst would fill any disk if it went on. So a forecast counts only on a disk that is half
   * full, and that has lost a third of its free space while we watched.
   */
  private static boolean isCredible(Trend trend, Room room) {
    long free = room.free();
    return free <= room.total() / 2 && trend.mostFree - free >= free / 2;
  }

  private static AlertDraft draft(
      WriterEvent<SpaceSample> event, Room room, double perSecond, double secondsLeft) {
    SpaceSample space = event.body();
    String mount = AlertPhrases.mount(space.getMount(), space.getFileSystem(), space.getShared());
    AlertDraft draft =
        AlertDraft.of(Severity.WARNING)
            .about(event.writer())
            .summary(
                "%s has %s free and loses %s a second: it will be full in about %s."
                    .formatted(
                        space.getFolder() == null
                            ? mount
                            : "The quota of " + space.getFolder() + " on " + mount,
                        room.describe(room.free()),
                        room.describe((long) perSecond),
                        Units.duration(Duration.ofSeconds(Math.round(secondsLeft)))))
            .advice(
                (room.inodes() ? "Delete files" : "Free space")
                    + " there now, or stop the job cleanly before its writes fail.")
            .evidence("seconds_left", Math.round(secondsLeft))
            .evidence("free_bytes", space.getFreeBytes())
            .evidence("folder", space.getFolder())
            .evidence(
                room.inodes() ? "inodes_per_second" : "bytes_per_second", Math.round(perSecond));
    if (room.inodes()) {
      draft.evidence("free_inodes", room.free());
    }
    return AlertPhrases.withMount(
        draft, space.getMount(), space.getFileSystem(), space.getShared());
  }
}
