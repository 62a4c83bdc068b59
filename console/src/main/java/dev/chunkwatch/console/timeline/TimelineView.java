package dev.chunkwatch.console.timeline;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.streams.replay.story.Excerpt;
import dev.chunkwatch.streams.replay.story.Story;
import dev.chunkwatch.streams.replay.story.TargetStory;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import dev.chunkwatch.streams.replay.story.WriterLane;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The part of a replayed story that pages draw. Its size is bounded, so it can be cached.
 *
 * @param end when the last writer ended; a verdict of days later must not squeeze their lanes
 * @param unseenRanks ranks that others wait for, and of which nothing was heard
 * @param flushing null unless the story is of one target
 */
public record TimelineView(
    Instant start,
    Instant end,
    Excerpt<Row> lanes,
    List<Integer> unseenRanks,
    List<Firing> alerts,
    @Nullable Flushing flushing,
    Excerpt<TimelineEntry> happenings,
    List<String> notes) {

  private static final int MAX_ALERTS = 100;
  private static final int MAX_UNSEEN = 16;

  /** {@code missingSince} is when other ranks began to wait for this one in vain, if they did. */
  public record Row(@JsonUnwrapped WriterLane lane, @Nullable Instant missingSince) {}

  /** An alert fired. */
  public record Firing(Instant at, String kind, Severity severity) {}

  /** A target's unflushed bytes over time. */
  public record Flushing(
      List<TargetStory.Point> unflushed, Excerpt<Instant> flushes, List<TargetStory.Loss> losses) {

    public static Flushing of(TargetStory target) {
      return new Flushing(target.unflushed(), target.flushes(), target.losses().shown());
    }
  }

  private record Hang(Alert alert, Set<Integer> missing) {
    static Hang of(Alert alert) {
      JsonNode ranks = AlertJson.evidence(alert).path("missing_ranks");
      return new Hang(alert, ranks.valueStream().map(JsonNode::asInt).collect(Collectors.toSet()));
    }

    boolean includes(WriterLane lane) {
      Writer writer = lane.writer();
      Instant fired = alert.getFiredAt();
      return JobId.of(alert).equals(Optional.of(JobId.of(writer)))
          && Objects.equals(writer.getTask(), alert.getTask())
          && writer.getSubmission().equals(alert.getSubmission())
          && writer.getAttempt() == alert.getSchedulerAttempt()
          && lane.start().isBefore(fired)
          && (lane.end() == null
              || lane.end().isAfter(fired)
              || writer.getRun().equals(alert.getRun()));
    }
  }

  /** Writers that still run are drawn up to {@code now}. */
  public static TimelineView of(Story story, Instant now) {
    List<WriterLane> lanes = story.lanes().shown();
    List<Hang> hangs =
        story.alerts().stream()
            .filter(AlertKind.CLOSE_HANG::matches)
            .limit(MAX_ALERTS)
            .map(Hang::of)
            .toList();
    Instant start =
        lanes.stream().map(WriterLane::start).min(Instant::compareTo).orElse(story.start());
    Instant since = story.selection().since();
    Instant end =
        lanes.stream()
            .map(lane -> Objects.requireNonNullElse(lane.end(), later(now, story.end())))
            .max(Instant::compareTo)
            .orElse(story.end());
    List<TargetStory> targets = story.targets().shown();
    return new TimelineView(
        since == null ? start : later(start, since),
        end,
        new Excerpt<>(
            lanes.stream().map(lane -> new Row(lane, missingSince(lane, hangs, lanes))).toList(),
            story.lanes().omitted()),
        story.lanes().omitted() > 0 ? List.of() : unseen(hangs, lanes),
        story.alerts().stream()
            .sorted(Comparator.comparing(Alert::getSeverity).reversed())
            .limit(MAX_ALERTS)
            .map(alert -> new Firing(alert.getFiredAt(), alert.getKind(), alert.getSeverity()))
            .toList(),
        targets.size() == 1 ? Flushing.of(targets.get(0)) : null,
        story.timeline(),
        story.notes());
  }

  private static @Nullable Instant missingSince(
      WriterLane lane, List<Hang> hangs, List<WriterLane> all) {
    for (Hang hang : hangs) {
      if (hang.missing().contains(lane.writer().getRank()) && hang.includes(lane)) {
        // If nobody is stuck any more, the rank was only late.
        return all.stream()
            .filter(hang::includes)
            .map(WriterLane::stuck)
            .filter(Objects::nonNull)
            .map(WriterLane.Call::since)
            .min(Instant::compareTo)
            .orElse(null);
      }
    }
    return null;
  }

  private static List<Integer> unseen(List<Hang> hangs, List<WriterLane> lanes) {
    Set<Integer> seen =
        lanes.stream().map(lane -> lane.writer().getRank()).collect(Collectors.toSet());
    return hangs.stream()
        .flatMap(hang -> hang.missing().stream())
        .filter(rank -> !seen.contains(rank))
        .distinct()
        .sorted()
        .limit(MAX_UNSEEN)
        .toList();
  }

  private static Instant later(Instant one, Instant other) {
    return one.isAfter(other) ? one : other;
  }
}
