package dev.chunkwatch.streams.replay;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.replay.Happening.Kind;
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
final class Chronicle {
  private static final int MAX_ROUTINE = 120;
  private static final int MAX_TROUBLE = 200;

  /** Of so many lanes it tells the end. */
  private static final int MAX_ENDS = 40;

  private final Selection selection;
  private final HeadAndTail<Draft> routine = new HeadAndTail<>(MAX_ROUTINE);
  private final HeadAndTail<Draft> troubles = new HeadAndTail<>(MAX_TROUBLE);

  /** By file name: how many targets have it. */
  private final Map<String, Long> namesakes;

  /** Its time is read last, when the most is known of its host's clock. */
  private record Draft(Supplier<Instant> at, Happening happening) {
    Happening finished() {
      Happening h = happening;
      return new Happening(at.get(), h.kind(), h.trouble(), h.writer(), h.path(), h.text());
    }
  }

  Chronicle(Selection selection, Set<Key> keys) {
    this.selection = selection;
    namesakes =
        keys.stream()
            .filter(selection::covers)
            .collect(Collectors.groupingBy(key -> fileName(key.path()), Collectors.counting()));
  }

  /** The file's name if that is enough, and otherwise its path. */
  String name(String path) {
    return namesakes.getOrDefault(fileName(path), 0L) == 1 ? fileName(path) : path;
  }

  /** Something that a writer did; {@code deed} follows its name. */
  void tell(
      WriterTrail who, long nanos, Kind kind, boolean trouble, @Nullable String path, String deed) {
    Supplier<Instant> at = () -> who.clock.at(nanos);
    add(at, new Happening(at.get(), kind, trouble, who.writer.getId(), path, by(who.name(), deed)));
  }

  /** Something that the monitor or a revalidator found. */
  void tell(Instant at, Kind kind, boolean trouble, @Nullable String path, String sentence) {
    add(() -> at, new Happening(at, kind, trouble, null, path, sentence));
  }

  /** All that was told, with what only the end of the history shows: how each lane ends. */
  Excerpt<Happening> happenings(List<Lane> lanesByInterest) {
    List<Happening> all = new ArrayList<>();
    long omitted = 0;
    for (int i = 0; i < lanesByInterest.size(); i++) {
      List<Happening> ends = endOf(lanesByInterest.get(i));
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
    all.sort(Comparator.comparing(Happening::at));
    return new Excerpt<>(all, omitted);
  }

  private List<Happening> endOf(Lane lane) {
    List<Happening> ends = new ArrayList<>();
    String id = lane.writer().getId();
    Lane.Call call = lane.stuck();
    if (call != null) {
      String outcome = lane.end() == null ? "has not returned" : "never returned";
      String deed = "entered %s on %s, and %s".formatted(call.name(), name(call.path()), outcome);
      ends.add(
          new Happening(call.since(), Kind.CLOSE, true, id, call.path(), by(lane.name(), deed)));
    }
    if (lane.end() != null) {
      boolean trouble = lane.fate() != Lane.Fate.FINISHED;
      ends.add(
          new Happening(lane.end(), Kind.END, trouble, id, null, by(lane.name(), lane.ending())));
    }
    ends.removeIf(happening -> selection.isTooEarly(happening.at()));
    return ends;
  }

  private void add(Supplier<Instant> at, Happening happening) {
    if (!selection.isTooEarly(happening.at())) {
      (happening.trouble() ? troubles : routine).add(new Draft(at, happening));
    }
  }

  private static String by(String name, String deed) {
    return Character.toUpperCase(name.charAt(0)) + name.substring(1) + " " + deed + ".";
  }

  private static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
