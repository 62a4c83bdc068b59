package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.TargetStory;
import dev.chunkwatch.streams.replay.story.TargetStory.Loss;
import dev.chunkwatch.streams.replay.story.TimelineEntry.Kind;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds one target's {@link TargetStory}, and adds what its writers do to the timeline. */
final class TargetStoryBuilder {
  static final int MAX_FLUSHES = 200;

  private static final int MAX_LOSSES = 20;

  /** How many of a session's first flushes get a timeline entry. The last gets one too. */
  private static final int MAX_FLUSH_ENTRIES = 3;

  private final Key key;
  private final String name;
  private final ReplaySelection selection;
  private final TimelineBuilder timeline;
  private final ThinnedSeries unflushed = new ThinnedSeries();
  private final EvenSample<Instant> flushes = new EvenSample<>(MAX_FLUSHES);
  private final HeadAndTail<Loss> losses = new HeadAndTail<>(MAX_LOSSES);
  private final Set<String> writers = new HashSet<>();

  /** By writer. */
  private final Map<String, SessionTotals> sessions = new HashMap<>();

  /** By writer: what is lost unless its node comes back. */
  private final Map<String, Loss> suspectedLosses = new LinkedHashMap<>();

  private Family family = Family.UNKNOWN;
  private long bytes;
  private boolean removed;
  private boolean activeInSelection;
  private @Nullable Verdict verdict;

  /** What one writer has done since it opened the target. */
  private static final class SessionTotals {
    final WriterLaneBuilder actor;
    long stored;
    long data;
    long flushedData;
    long flushes;
    long lastFlush;

    SessionTotals(WriterLaneBuilder actor) {
      this.actor = actor;
    }

    /** The bytes before compression and without metadata if that is known, else as stored. */
    String amount() {
      return Units.bytes(data > 0 ? data : stored);
    }
  }

  TargetStoryBuilder(Key key, ReplaySelection selection, TimelineBuilder chronicle) {
    this.key = key;
    this.selection = selection;
    this.timeline = chronicle;
    name = chronicle.displayName(key.path());
  }

  String name() {
    return name;
  }

  boolean isOnlyRead() {
    return writers.isEmpty();
  }

  void open(WriterLaneBuilder actor, long nanos, Open open) {
    family = open.getFamily() == Family.UNKNOWN ? family : open.getFamily();
    if (open.getAccess() == Access.READ) {
      mark(actor, nanos, Kind.OPEN, "opened " + name + " to read");
      return;
    }
    removed = false;
    verdict = null;
    writers.add(actor.writer.getId());
    if (sessions.putIfAbsent(actor.writer.getId(), new SessionTotals(actor)) == null) {
      String verb = open.getAccess() == Access.CREATE ? "created %s" : "opened %s to write";
      mark(actor, nanos, Kind.OPEN, verb.formatted(name));
    }
  }

  /** {@code stored} reached the target; {@code data} is what the job handed to its library. */
  void write(WriterLaneBuilder actor, long nanos, long stored, long data) {
    SessionTotals work = sessions.get(actor.writer.getId());
    if (work == null) {
      // Its Open is not among the replayed records.
      work = new SessionTotals(actor);
      sessions.put(actor.writer.getId(), work);
      writers.add(actor.writer.getId());
    }
    work.stored += stored;
    work.data += data;
    if (noteIfSelected(actor.clock.at(nanos))) {
      bytes += stored;
      actor.wrote(nanos, stored);
    }
  }

  void flush(WriterLaneBuilder actor, long nanos) {
    SessionTotals work = sessions.get(actor.writer.getId());
    // Skip flushes before any data: creating a file and starting SWMR mode both look like one.
    if (work == null || work.data == 0) {
      return;
    }
    work.lastFlush = nanos;
    work.flushedData = work.data;
    if (++work.flushes <= MAX_FLUSH_ENTRIES) {
      addFlushEntry(work, "");
    }
    if (noteIfSelected(actor.clock.at(nanos))) {
      flushes.add(actor.clock.at(nanos));
      actor.mark(nanos, Kind.FLUSH, key.path());
    }
  }

  void plot(Instant at, long unflushedBytes) {
    if (noteIfSelected(at)) {
      unflushed.add(at, unflushedBytes);
    } else {
      unflushed.clear();
      unflushed.add(Objects.requireNonNull(selection.since()), unflushedBytes);
    }
  }

  void finish(WriterLaneBuilder actor, long nanos) {
    String verb = family == Family.ZARR ? "was done with " : "closed ";
    mark(actor, nanos, Kind.CLOSE, verb + name + endSession(actor));
  }

  void abandon(WriterLaneBuilder actor, long nanos, WriteSession session, SessionEnding ending) {
    String action = "left %s unfinished%s".formatted(name, endSession(actor));
    Loss loss = loss(actor.clock.at(nanos), actor, session, ending);
    timeline.add(actor, nanos, Kind.LOSS, true, key.path(), action + describeLoss(session, ending));
    suspectedLosses.remove(actor.writer.getId());
    if (noteIfSelected(loss.at())) {
      losses.add(loss);
    }
  }

  /** Notes what a writer on a silent node would lose. */
  void suspectLoss(Instant at, WriteSession session, SessionEnding ending) {
    SessionTotals work = sessions.get(session.writer.getId());
    if (work != null && noteIfSelected(at)) {
      suspectedLosses.put(session.writer.getId(), loss(at, work.actor, session, ending));
    }
  }

  void clearSuspectedLoss(WriteSession session) {
    suspectedLosses.remove(session.writer.getId());
  }

  void addLoss(Loss loss) {
    losses.add(loss);
  }

  void fail(WriterLaneBuilder actor, long nanos, String action) {
    mark(actor, nanos, Kind.FAILURE, action);
  }

  void change(WriterLaneBuilder actor, long nanos, String action) {
    if (noteIfSelected(actor.clock.at(nanos))) {
      timeline.add(actor, nanos, Kind.CHANGE, false, key.path(), action);
    }
  }

  /** The file was truncated to zero. Its sessions go on. */
  void empty() {
    removed = false;
    verdict = null;
  }

  /** Another file has taken the path, or with {@code gone} none is there. */
  void replace(boolean gone) {
    removed = gone;
    verdict = null;
    sessions.clear();
  }

  void setVerdict(Instant at, Verdict found) {
    boolean changed = verdict == null || verdict.getOutcome() != found.getOutcome();
    verdict = found;
    if (noteIfSelected(at) && changed) {
      String sentence =
          "Revalidation found %s %s. %s"
              .formatted(name, AlertJson.word(found.getOutcome()), found.getExplanation());
      timeline.add(
          at, Kind.VERDICT, found.getOutcome() != Outcome.INTACT, key.path(), sentence.strip());
    }
  }

  /** Empty if all that happened to it was before the selected time. */
  Optional<TargetStory> build() {
    if (!activeInSelection && sessions.isEmpty()) {
      return Optional.empty();
    }
    suspectedLosses.values().forEach(losses::add);
    return Optional.of(
        new TargetStory(
            key,
            writers.size(),
            bytes,
            unflushed.points(),
            flushes.excerpt(),
            losses.excerpt(),
            removed,
            verdict));
  }

  private void mark(WriterLaneBuilder actor, long nanos, Kind kind, String action) {
    if (noteIfSelected(actor.clock.at(nanos))) {
      actor.mark(nanos, kind, key.path());
      timeline.add(actor, nanos, kind, kind == Kind.FAILURE, key.path(), action);
    }
  }

  /** Ends a writer's session, and returns words such as " after writing 3 MiB". */
  private String endSession(WriterLaneBuilder actor) {
    SessionTotals work = sessions.remove(actor.writer.getId());
    if (work == null || work.stored + work.data == 0) {
      return "";
    } else if (work.flushes > MAX_FLUSH_ENTRIES) {
      addFlushEntry(work, " for the last time");
    }
    String flushed = work.flushes == 0 ? "" : " and flushing " + Units.count(work.flushes, "time");
    return " after writing " + work.amount() + flushed;
  }

  private void addFlushEntry(SessionTotals work, String when) {
    String action =
        "flushed %s%s, with %s written so far".formatted(name, when, Units.bytes(work.flushedData));
    timeline.add(work.actor, work.lastFlush, Kind.FLUSH, false, key.path(), action);
  }

  private boolean noteIfSelected(Instant at) {
    activeInSelection |= !selection.isTooEarly(at);
    return !selection.isTooEarly(at);
  }

  private static Loss loss(
      Instant at, WriterLaneBuilder actor, WriteSession session, SessionEnding ending) {
    String why =
        "The writer (%s) %s before it had finished%s."
            .formatted(actor.name(), ending.phrase(), describeLoss(session, ending));
    return new Loss(at, session.dropped() ? 0 : session.unflushed(), why, ending.nodeLost());
  }

  private static String describeLoss(WriteSession session, SessionEnding ending) {
    if (session.dropped()) {
      return "; or so it seems, since some of its events were dropped";
    } else if (!session.openChunks().isEmpty()) {
      return "; " + Units.count(session.openChunks().size(), "chunk") + " stayed half rewritten";
    }
    String fate = ending.nodeLost() ? " was unflushed when last heard of" : " was never flushed";
    return session.unflushed() == 0 ? "" : "; " + Units.bytes(session.unflushed()) + fate;
  }
}
