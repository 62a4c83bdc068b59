package dev.chunkwatch.agent.ingest;

import dev.chunkwatch.agent.ingest.BookmarkStore.Bookmark;
import dev.chunkwatch.agent.shipping.JournalFollower;
import dev.chunkwatch.agent.shipping.Shipper;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Recording;
import dev.chunkwatch.journal.RecordingReader;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Plays one recording to a {@link Shipper}, which produces the events that an agent on the node
 * would have. All times are times of day in nanoseconds, by the recordings' clocks.
 */
final class RecordingPlayer {
  static final long NEVER = Long.MAX_VALUE;

  private static final long SECOND = 1_000_000_000;

  /** A shipper waits for exit reports, so it gets one more round this long after new entries. */
  private static final long FOLLOW_UP_NANOS = SECOND;

  private final Path file;
  private final String name;
  private final RecordedNode node;
  private final Duration timeout;
  private final GrowthTimer growth = new GrowthTimer();
  private final Set<String> runs = new HashSet<>();
  private @Nullable Shipper shipper;
  private RecordingReader reader;
  private Bookmark bookmark;
  private long length;
  private long lastWriteEnd;
  private boolean atEnd;
  private State state = State.GROWING;
  private JobId lastJob;
  private List<GapMarker> markers = List.of();
  private boolean damaged;
  private boolean damageUnreported;
  private long roundDue = NEVER;
  private long played;
  private @Nullable Heartbeat lastHeartbeat;

  /** The state of a recording whose recorder had not finished. */
  enum State {
    /** The other recordings wait for its next write. */
    GROWING,
    /** The other recordings continue without it. */
    PAUSED,
    /** Its node is lost. */
    STOPPED
  }

  /** A batch, and when its first event happened. */
  record TimedRecord(long time, OutgoingRecord record, boolean shippedBefore) {}

  /** {@code timeout} is how long the recording may pause before its node counts as lost. */
  RecordingPlayer(Path file, Optional<Bookmark> saved, Duration timeout) throws IOException {
    this.timeout = timeout;
    this.file = file;
    name = file.getFileName().toString();
    lastJob = JobId.parse(name);
    String host = name.substring(0, Math.max(0, name.lastIndexOf('-')));
    node = new RecordedNode(new NodeIdentity(name, host, Files.getOwner(file).getName(), "", 0));
    long identity = identity();
    bookmark = saved.filter(b -> b.identity() == identity).orElse(new Bookmark(identity, 0, 0, -1));
    lastWriteEnd = bookmark.resumeAt();
    reader = new RecordingReader(file, lastWriteEnd);
    length = Files.size(file);
    atEnd = length == bookmark.completeAt();
  }

  Path file() {
    return file;
  }

  NodeIdentity node() {
    return node.node();
  }

  boolean isDamaged() {
    return damaged;
  }

  State state() {
    return state;
  }

  Instant horizon() {
    return Instant.ofEpochSecond(0, node.horizon());
  }

  /** The runs that it has played events of, since it was last between runs. */
  Set<String> runs() {
    return Collections.unmodifiableSet(runs);
  }

  /** The writers that are running, as far as is known. */
  Collection<JournalFollower> activeWriters() {
    return shipper == null || state == State.STOPPED ? List.of() : shipper.followers();
  }

  /** Checks whether the file has grown or has been replaced. */
  void refresh() throws IOException {
    long size;
    try {
      size = Files.size(file);
    } catch (NoSuchFileException e) {
      size = length;
    }
    if (size != length) {
      long identity = identity();
      if (identity != bookmark.identity()) {
        bookmark = new Bookmark(identity, 0, 0, -1);
        lastWriteEnd = 0;
      }
      // Read again from the last whole write. What followed may have been truncated, or skipped as
      // torn while it was being written.
      if (lastWriteEnd == 0 || size < reader.offset() || state == State.STOPPED) {
        reader = new RecordingReader(file, Math.min(size, lastWriteEnd));
      }
      length = size;
      growth.noteGrowth();
      atEnd = false;
      state = State.GROWING;
    }
  }

  /** Keeps those of the folder's current gap markers that belong to this recording. */
  void setMarkers(Collection<GapMarker> all) {
    markers =
        all.stream()
            .filter(marker -> name.endsWith(marker.recordingId() + Recording.SUFFIX))
            .toList();
  }

  /** When it next has something to load, to ship, or to be waited for. */
  long due() {
    long toShip = damageUnreported ? 0 : Math.min(node.nextDue(), roundDue);
    boolean givenUp =
        markers.stream().anyMatch(marker -> marker.status() != null && node.hasRun(marker.run()));
    return !atEnd || isAwaited() || givenUp ? Math.min(toShip, node.horizon()) : toShip;
  }

  /**
   * Loads the frames up to a time. Returns false if that is not recorded yet, and should be soon.
   */
  boolean loadUntil(long time) throws IOException {
    while (!atEnd && node.horizon() < time) {
      loadWrite(false);
    }
    for (GapMarker marker : atEnd ? markers : List.<GapMarker>of()) {
      if (marker.status() != null) {
        node.abandon(marker.run(), marker.status());
      }
    }
    updateState();
    return node.horizon() >= time || !isAwaited();
  }

  /** Changes to PAUSED or STOPPED, according to how long the file has not grown. */
  private void updateState() throws IOException {
    Duration silence = growth.silence(horizon());
    if (state == State.STOPPED || !isUnfinished() || silence.isZero()) {
      return;
    }
    state = silence.compareTo(timeout) < 0 ? State.PAUSED : State.STOPPED;
    if (state == State.STOPPED) {
      do {
        loadWrite(true);
      } while (!atEnd);
      markers.forEach(marker -> node.markLostTail(marker.run()));
    }
    node.advanceHorizon();
  }

  /** The records of the node's rounds up to a time, oldest first. */
  List<TimedRecord> playUntil(long time) throws IOException {
    List<TimedRecord> records = new ArrayList<>();
    if (damageUnreported) {
      damageUnreported = false;
      Drop drop = new Drop(1L, "its record is damaged");
      records.add(
          new TimedRecord(
              time, GapMarker.gapRecord(lastJob, JournalName.NO_RUN, node(), drop), false));
    }
    boolean entriesDue = node.nextDue() <= time;
    if (!entriesDue && roundDue > time) {
      return records;
    }
    List<TimedRecord> shipped = new ArrayList<>();
    // End each run at once, as the recorder has already waited. A later end would make a rerun seem
    // to overlap it.
    for (long end : node.takeRunEnds(time)) {
      for (int round = 0; round < Shipper.ROUNDS_TO_END_A_RUN; round++) {
        playRound(end, shipped);
        Objects.requireNonNull(shipper).skipRunEndWaits();
      }
    }
    playRound(time, shipped);
    records.addAll(shipped);
    played = time;
    roundDue =
        entriesDue && shipper != null && !shipper.followers().isEmpty()
            ? time + FOLLOW_UP_NANOS
            : NEVER;
    return records;
  }

  private void playRound(long time, List<TimedRecord> records) throws IOException {
    node.moveTo(time);
    shipper = shipper == null ? new Shipper(node) : shipper;
    do {
      for (OutgoingRecord record : shipper.collect()) {
        if (record.body() instanceof Batch batch) {
          batch.setSentAt(node.now());
          batch.setRecordedAt(Instant.ofEpochSecond(0, node.timeOfDay(node.now())));
          runs.add(batch.getWriter().getRun());
          lastJob = JobId.of(batch.getWriter());
          long first = node.timeOfDay(batch.getEvents().get(0).getTime());
          long latest = records.isEmpty() ? first : records.get(records.size() - 1).time();
          records.add(
              new TimedRecord(Math.max(first, latest), record, time < bookmark.shippedUntil()));
        }
      }
      shipper.acknowledge();
    } while (shipper.isBehind());
  }

  /**
   * The heartbeat to send after the backlog, if the node's state has changed since the last one.
   */
  Optional<OutgoingRecord> heartbeat() {
    if (shipper == null) {
      return Optional.empty();
    }
    int writers = shipper.followers().size();
    long silence = state == State.STOPPED && writers > 0 ? growth.silence(horizon()).toMillis() : 0;
    if (lastHeartbeat != null
        && lastHeartbeat.getWriters() == writers
        && (lastHeartbeat.getSilentMillis() > 0) == (silence > 0)) {
      return Optional.empty();
    }
    lastHeartbeat = new Heartbeat(node().host(), node().user(), true, writers, silence);
    return Optional.of(new OutgoingRecord(Key.node(node().id()), lastHeartbeat));
  }

  /**
   * The new bookmark, once Kafka has all that was played. Empty if it has not changed.
   *
   * @param liveRuns runs that a later ingest must read again, to release their targets
   */
  Optional<Bookmark> nextBookmark(Set<String> liveRuns) {
    if (shipper == null && !damaged) {
      return Optional.empty();
    }
    boolean complete =
        due() == NEVER
            && state != State.PAUSED
            && activeWriters().isEmpty()
            && Collections.disjoint(runs, liveRuns);
    boolean betweenRuns = complete && !node.isBusy() && state == State.GROWING;
    if (betweenRuns) {
      runs.clear();
    }
    Bookmark before = bookmark;
    bookmark =
        new Bookmark(
            before.identity(),
            betweenRuns ? reader.offset() : before.resumeAt(),
            Math.max(before.shippedUntil(), Math.min(played, node.horizon()) - 2 * SECOND),
            complete ? length : -1);
    return Optional.of(bookmark).filter(after -> !after.equals(before));
  }

  private boolean isAwaited() {
    return state == State.GROWING && isUnfinished();
  }

  private boolean isUnfinished() {
    boolean endsInMidFrame = reader.offset() < length && length != bookmark.completeAt();
    // A recorder that is alive but cannot write is not a lost node.
    boolean recorderBlocked =
        markers.stream()
            .anyMatch(
                marker -> (marker.fresh() || marker.status() != null) && node.hasRun(marker.run()));
    return atEnd && (node.isBusy() || endsInMidFrame) && !recorderBlocked;
  }

  private void loadWrite(boolean complete) throws IOException {
    RecordingReader.Frame frame;
    boolean unattributed = false;
    do {
      try {
        frame = reader.next(complete);
      } catch (NoSuchFileException e) {
        frame = null;
      }
      if (reader.takeDamage()) {
        damaged = true;
        unattributed |= !node.markLostFrame();
      }
    } while (frame != null && !node.load(frame));
    atEnd = frame == null;
    lastWriteEnd = atEnd ? lastWriteEnd : reader.offset();
    damageUnreported |= unattributed && !node.hasJournals();
  }

  /** The time of its first frame; 0 while it has none. */
  private long identity() throws IOException {
    RecordingReader.Frame first = new RecordingReader(file, 0).next(false);
    return first == null || first.entries().isEmpty() ? 0 : first.entries().get(0).time();
  }
}
