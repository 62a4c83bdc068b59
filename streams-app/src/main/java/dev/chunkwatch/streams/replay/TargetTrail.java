package dev.chunkwatch.streams.replay;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.replay.Happening.Kind;
import dev.chunkwatch.streams.replay.TargetStory.Loss;
import dev.chunkwatch.streams.state.Ending;
import dev.chunkwatch.streams.state.Session;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gathers one target's {@link TargetStory}, and tells what its writers do. */
final class TargetTrail {
  static final int MAX_FLUSHES = 200;

  private static final int MAX_LOSSES = 20;

  /** Of a session's flushes it tells so many, and the last. */
  private static final int FLUSHES_TOLD = 3;

  private final Key key;
  private final String name;
  private final Selection selection;
  private final Chronicle chronicle;
  private final Series unflushed = new Series();
  private final Sample<Instant> flushes = new Sample<>(MAX_FLUSHES);
  private final HeadAndTail<Loss> losses = new HeadAndTail<>(MAX_LOSSES);
  private final Set<String> writers = new HashSet<>();

  /** By writer. */
  private final Map<String, Work> sessions = new HashMap<>();

  /** By writer: what is lost unless its node comes back. */
  private final Map<String, Loss> feared = new LinkedHashMap<>();

  private Family family = Family.UNKNOWN;
  private long bytes;
  private boolean removed;
  private boolean inTime;
  private @Nullable Verdict verdict;

  /** What one writer has done since it opened the target. */
  private static final class Work {
    final WriterTrail who;
    long stored;
    long data;
    long flushedData;
    long flushes;
    long lastFlush;

    Work(WriterTrail who) {
      this.who = who;
    }

    /** As the job would count it, before compression and without metadata, where that is known. */
    String amount() {
      return Units.bytes(data > 0 ? data : stored);
    }
  }

  TargetTrail(Key key, Selection selection, Chronicle chronicle) {
    this.key = key;
    this.selection = selection;
    this.chronicle = chronicle;
    name = chronicle.name(key.path());
  }

  String name() {
    return name;
  }

  boolean isOnlyRead() {
    return writers.isEmpty();
  }

  void open(WriterTrail who, long nanos, Open open) {
    family = open.getFamily() == Family.UNKNOWN ? family : open.getFamily();
    if (open.getAccess() == Access.READ) {
      mark(who, nanos, Kind.OPEN, "opened " + name + " to read");
      return;
    }
    removed = false;
    verdict = null;
    writers.add(who.writer.getId());
    if (sessions.putIfAbsent(who.writer.getId(), new Work(who)) == null) {
      String verb = open.getAccess() == Access.CREATE ? "created %s" : "opened %s to write";
      mark(who, nanos, Kind.OPEN, verb.formatted(name));
    }
  }

  /** {@code stored} reached the target; {@code data} is what the job handed to its library. */
  void write(WriterTrail who, long nanos, long stored, long data) {
    Work work = sessions.get(who.writer.getId());
    if (work == null) {
      // Its open is not in the history.
      work = new Work(who);
      sessions.put(who.writer.getId(), work);
      writers.add(who.writer.getId());
    }
    work.stored += stored;
    work.data += data;
    if (isInTime(who.clock.at(nanos))) {
      bytes += stored;
      who.wrote(nanos, stored);
    }
  }

  void flush(WriterTrail who, long nanos) {
    Work work = sessions.get(who.writer.getId());
    // Creating a file looks like a flush, and so does the start of SWMR mode.
    if (work == null || work.data == 0) {
      return;
    }
    work.lastFlush = nanos;
    work.flushedData = work.data;
    if (++work.flushes <= FLUSHES_TOLD) {
      tellFlush(work, "");
    }
    if (isInTime(who.clock.at(nanos))) {
      flushes.add(who.clock.at(nanos));
      who.mark(nanos, Kind.FLUSH, key.path());
    }
  }

  void plot(Instant at, long unflushedBytes) {
    if (isInTime(at)) {
      unflushed.add(at, unflushedBytes);
    } else {
      unflushed.clear();
      unflushed.add(Objects.requireNonNull(selection.since()), unflushedBytes);
    }
  }

  void finish(WriterTrail who, long nanos) {
    String verb = family == Family.ZARR ? "was done with " : "closed ";
    mark(who, nanos, Kind.CLOSE, verb + name + summary(who));
  }

  void abandon(WriterTrail who, long nanos, Session session, Ending ending) {
    String deed = "left %s unfinished%s".formatted(name, summary(who));
    Loss loss = loss(who.clock.at(nanos), who, session, ending);
    chronicle.tell(who, nanos, Kind.LOSS, true, key.path(), deed + lack(session, ending));
    feared.remove(who.writer.getId());
    if (isInTime(loss.at())) {
      losses.add(loss);
    }
  }

  /** The writer's node is silent. */
  void fear(Instant at, Session session, Ending ending) {
    Work work = sessions.get(session.writer.getId());
    if (work != null && isInTime(at)) {
      feared.put(session.writer.getId(), loss(at, work.who, session, ending));
    }
  }

  void reassure(Session session) {
    feared.remove(session.writer.getId());
  }

  void lose(Loss loss) {
    losses.add(loss);
  }

  void fail(WriterTrail who, long nanos, String deed) {
    mark(who, nanos, Kind.FAILURE, deed);
  }

  void change(WriterTrail who, long nanos, String deed) {
    if (isInTime(who.clock.at(nanos))) {
      chronicle.tell(who, nanos, Kind.CHANGE, false, key.path(), deed);
    }
  }

  /** The file is there and holds nothing. Whoever has it open still does. */
  void empty() {
    removed = false;
    verdict = null;
  }

  /** The path now holds something else, or with {@code gone} nothing. */
  void replace(boolean gone) {
    removed = gone;
    verdict = null;
    sessions.clear();
  }

  void judge(Instant at, Verdict found) {
    boolean news = verdict == null || verdict.getOutcome() != found.getOutcome();
    verdict = found;
    if (isInTime(at) && news) {
      String sentence =
          "Revalidation found %s %s. %s"
              .formatted(name, AlertJson.word(found.getOutcome()), found.getExplanation());
      chronicle.tell(
          at, Kind.VERDICT, found.getOutcome() != Outcome.INTACT, key.path(), sentence.strip());
    }
  }

  /** Empty if all that happened to it was before the selected time. */
  Optional<TargetStory> story() {
    if (!inTime && sessions.isEmpty()) {
      return Optional.empty();
    }
    feared.values().forEach(losses::add);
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

  private void mark(WriterTrail who, long nanos, Kind kind, String deed) {
    if (isInTime(who.clock.at(nanos))) {
      who.mark(nanos, kind, key.path());
      chronicle.tell(who, nanos, kind, kind == Kind.FAILURE, key.path(), deed);
    }
  }

  /** Ends a writer's work, and sums it up as a clause. */
  private String summary(WriterTrail who) {
    Work work = sessions.remove(who.writer.getId());
    if (work == null || work.stored + work.data == 0) {
      return "";
    } else if (work.flushes > FLUSHES_TOLD) {
      tellFlush(work, " for the last time");
    }
    String flushed = work.flushes == 0 ? "" : " and flushing " + Units.count(work.flushes, "time");
    return " after writing " + work.amount() + flushed;
  }

  private void tellFlush(Work work, String when) {
    String deed =
        "flushed %s%s, with %s written so far".formatted(name, when, Units.bytes(work.flushedData));
    chronicle.tell(work.who, work.lastFlush, Kind.FLUSH, false, key.path(), deed);
  }

  private boolean isInTime(Instant at) {
    inTime |= !selection.isTooEarly(at);
    return !selection.isTooEarly(at);
  }

  private static Loss loss(Instant at, WriterTrail who, Session session, Ending ending) {
    String why =
        "The writer (%s) %s before it had finished%s."
            .formatted(who.name(), ending.phrase(), lack(session, ending));
    return new Loss(at, session.dropped ? 0 : session.unflushed, why, ending.nodeLost());
  }

  private static String lack(Session session, Ending ending) {
    if (session.dropped) {
      return "; or so it seems, since some of its events were dropped";
    } else if (!session.openChunks.isEmpty()) {
      return "; " + Units.count(session.openChunks.size(), "chunk") + " stayed half rewritten";
    }
    String fate = ending.nodeLost() ? " was unflushed when last heard of" : " was never flushed";
    return session.unflushed == 0 ? "" : "; " + Units.bytes(session.unflushed) + fate;
  }
}
