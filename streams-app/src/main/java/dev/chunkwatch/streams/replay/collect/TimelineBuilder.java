package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.Excerpt;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import dev.chunkwatch.streams.replay.story.TimelineEntry.Kind;
import dev.chunkwatch.streams.replay.story.WriterLane;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Builds a story's timeline. Problems have a size limit of their own, so that routine entries
 * cannot push them out.
 */
final class TimelineBuilder {
  private static final int MAX_ROUTINE = 120;
  private static final int MAX_TROUBLE = 200;

  /** How many writers get an entry for their end. */
  private static final int MAX_ENDS = 40;

  private final ReplaySelection selection;
  private final HeadAndTail<Draft> routine = new HeadAndTail<>(MAX_ROUTINE);
  private final HeadAndTail<Draft> troubles = new HeadAndTail<>(MAX_TROUBLE);

  /** How many selected targets have each file name. */
  private final Map<String, Long> targetsByFileName;

  /** An entry whose time is computed at the end, when its host's clock is best known. */
  private record Draft(Supplier<Instant> at, TimelineEntry entry) {
    TimelineEntry finished() {
      TimelineEntry h = entry;
      return new TimelineEntry(at.get(), h.kind(), h.trouble(), h.writer(), h.path(), h.text());
    }
  }

  TimelineBuilder(ReplaySelection selection, Set<Key> keys) {
    this.selection = selection;
    targetsByFileName =
        keys.stream()
            .filter(selection::covers)
            .collect(Collectors.groupingBy(key -> fileName(key.path()), Collectors.counting()));
  }

  /** The file's name if no other target has it, and otherwise its path. */
  String displayName(String path) {
    return targetsByFileName.getOrDefault(fileName(path), 0L) == 1 ? fileName(path) : path;
  }

  /** Adds something that a writer did. {@code action} follows the writer's name. */
  void add(
      WriterLaneBuilder actor,
      long nanos,
      Kind kind,
      boolean trouble,
      @Nullable String path,
      String action) {
    Supplier<Instant> at = () -> actor.clock.at(nanos);
    add(
        at,
        new TimelineEntry(
            at.get(), kind, trouble, actor.writer.getId(), path, sentence(actor.name(), action)));
  }

  /** Adds something that the monitor or a revalidator found. */
  void add(Instant at, Kind kind, boolean trouble, @Nullable String path, String sentence) {
    add(() -> at, new TimelineEntry(at, kind, trouble, null, path, sentence));
  }

  /**
   * All entries by time, with one for the end of each lane and for each call that never returned.
   */
  Excerpt<TimelineEntry> build(List<WriterLane> lanesByImportance) {
    List<TimelineEntry> all = new ArrayList<>();
    long omitted = 0;
    for (int i = 0; i < lanesByImportance.size(); i++) {
      List<TimelineEntry> ends = endOf(lanesByImportance.get(i));
      if (i < MAX_ENDS) {
        all.addAll(ends);
      } else {
        omitted += ends.size();
      }
    }
    for (Excerpt<Draft> drafts : List.of(routine.excerpt(), troubles.excerpt())) {
      drafts.shown().forEach(draft -> all.add(draft.finished()));
      omitted += drafts.omitted();
    }
    all.sort(Comparator.comparing(TimelineEntry::at));
    return new Excerpt<>(all, omitted);
  }

  private List<TimelineEntry> endOf(WriterLane lane) {
    List<TimelineEntry> ends = new ArrayList<>();
    String id = lane.writer().getId();
    WriterLane.Call call = lane.stuck();
    if (call != null) {
      String outcome = lane.end() == null ? "has not returned" : "never returned";
      String action =
          "entered %s on %s, and %s".formatted(call.name(), displayName(call.path()), outcome);
      ends.add(
          new TimelineEntry(
              call.since(), Kind.CLOSE, true, id, call.path(), sentence(lane.name(), action)));
    }
    if (lane.end() != null) {
      boolean trouble = lane.fate() != WriterLane.Fate.FINISHED;
      ends.add(
          new TimelineEntry(
              lane.end(), Kind.END, trouble, id, null, sentence(lane.name(), lane.ending())));
    }
    ends.removeIf(entry -> selection.isTooEarly(entry.at()));
    return ends;
  }

  private void add(Supplier<Instant> at, TimelineEntry entry) {
    if (!selection.isTooEarly(entry.at())) {
      (entry.trouble() ? troubles : routine).add(new Draft(at, entry));
    }
  }

  private static String sentence(String name, String action) {
    return Character.toUpperCase(name.charAt(0)) + name.substring(1) + " " + action + ".";
  }

  private static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
