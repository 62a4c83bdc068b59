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

/** Gathers a story's sentences. Trouble has room of its own, so routine cannot crowd it out. */
final class TimelineBuilder {
  private static final int MAX_ROUTINE = 120;
  private static final int MAX_TROUBLE = 200;

  /** Of so many lanes it tells the end. */
  private static final int MAX_ENDS = 40;

  private final ReplaySelection selection;
  private final HeadAndTail<Draft> routine = new HeadAndTail<>(MAX_ROUTINE);
  private final HeadAndTail<Draft> troubles = new HeadAndTail<>(MAX_TROUBLE);

  /** By file name: how many targets have it. */
  private final Map<String, Long> targetsByFileName;

  /** Its time is read last, when the most is known of its host's clock. */
  private record Draft(Supplier<Instant> at, TimelineEntry happening) {
    TimelineEntry finished() {
      TimelineEntry h = happening;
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

  /** The file's name if that is enough, and otherwise its path. */
  String displayName(String path) {
    return targetsByFileName.getOrDefault(fileName(path), 0L) == 1 ? fileName(path) : path;
  }

  /** Something that a writer did; {@code deed} follows its name. */
  void add(
      WriterLaneBuilder who,
      long nanos,
      Kind kind,
      boolean trouble,
      @Nullable String path,
      String deed) {
    Supplier<Instant> at = () -> who.clock.at(nanos);
    add(
        at,
        new TimelineEntry(
            at.get(), kind, trouble, who.writer.getId(), path, sentence(who.name(), deed)));
  }

  /** Something that the monitor or a revalidator found. */
  void add(Instant at, Kind kind, boolean trouble, @Nullable String path, String sentence) {
    add(() -> at, new TimelineEntry(at, kind, trouble, null, path, sentence));
  }

  /** All that was told, with what only the end of the history shows: how each lane ends. */
  Excerpt<TimelineEntry> build(List<WriterLane> lanesByInterest) {
    List<TimelineEntry> all = new ArrayList<>();
    long omitted = 0;
    for (int i = 0; i < lanesByInterest.size(); i++) {
      List<TimelineEntry> ends = endOf(lanesByInterest.get(i));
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
      String deed =
          "entered %s on %s, and %s".formatted(call.name(), displayName(call.path()), outcome);
      ends.add(
          new TimelineEntry(
              call.since(), Kind.CLOSE, true, id, call.path(), sentence(lane.name(), deed)));
    }
    if (lane.end() != null) {
      boolean trouble = lane.fate() != WriterLane.Fate.FINISHED;
      ends.add(
          new TimelineEntry(
              lane.end(), Kind.END, trouble, id, null, sentence(lane.name(), lane.ending())));
    }
    ends.removeIf(happening -> selection.isTooEarly(happening.at()));
    return ends;
  }

  private void add(Supplier<Instant> at, TimelineEntry happening) {
    if (!selection.isTooEarly(happening.at())) {
      (happening.trouble() ? troubles : routine).add(new Draft(at, happening));
    }
  }

  private static String sentence(String name, String deed) {
    return Character.toUpperCase(name.charAt(0)) + name.substring(1) + " " + deed + ".";
  }

  private static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
