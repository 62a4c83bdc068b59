package dev.chunkwatch.agent.ingest;

import static java.util.stream.Collectors.toSet;

import dev.chunkwatch.agent.ingest.BookmarkStore.Bookmark;
import dev.chunkwatch.agent.ingest.RecordingPlayer.State;
import dev.chunkwatch.agent.ingest.RecordingPlayer.TimedRecord;
import dev.chunkwatch.agent.shipping.EventSink;
import dev.chunkwatch.agent.shipping.JournalFollower;
import dev.chunkwatch.agent.shipping.KafkaEventSink;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.journal.Recording;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Ships the recordings in some folders. It plays them all by one clock, so that different hosts'
 * events reach the log in the order they happened. It never runs ahead of a recording that is still
 * growing.
 */
public final class RecordingIngester implements AutoCloseable {
  private static final long STEP_NANOS = 250_000_000;

  /** Pending records are sent once they hold this many events. */
  private static final int FLUSH_EVENTS = 20_000;

  private final List<Path> folders;
  private final BookmarkStore bookmarks;
  private final Duration timeout;
  private final EventSink sink;
  private final Listener listener;
  private final RecordedKeyPacer pacer = new RecordedKeyPacer();
  private final Map<Path, RecordingPlayer> players = new TreeMap<>();
  private final Map<Path, GapMarker> markers = new HashMap<>();
  private final Set<Path> unreadable = new HashSet<>();
  private final List<OutgoingRecord> pending = new ArrayList<>();

  /** Heartbeats that must wait until the pending records are sent. */
  private final List<OutgoingRecord> heldHeartbeats = new ArrayList<>();

  private int pendingEvents;
  private long reached;
  private long paced;

  /** Receives progress and problems. */
  public interface Listener {
    /** This many events of a job are about to be sent. */
    void sending(JobId job, int events);

    /**
     * Reports a problem with a recording, as a phrase. If {@code fatal}, the recording is skipped.
     */
    void problem(Path record, String what, boolean fatal);

    /** Returns once the monitor has read what was sent, or seems not to be there. */
    void awaitMonitor() throws InterruptedException;
  }

  /**
   * Prepares to ship. It connects to Kafka at the first send.
   *
   * @param bookmarks a folder that is used for this Kafka cluster only
   * @param timeout how long a recording may pause before its node counts as lost
   */
  public RecordingIngester(
      List<Path> folders,
      Path bookmarks,
      Duration timeout,
      Supplier<KafkaCluster> cluster,
      Listener listener) {
    this(folders, bookmarks, timeout, new KafkaEventSink(cluster), listener);
  }

  RecordingIngester(
      List<Path> folders, Path bookmarks, Duration timeout, EventSink sink, Listener listener) {
    this.timeout = timeout;
    this.folders = folders;
    this.bookmarks = new BookmarkStore(bookmarks);
    this.listener = listener;
    this.sink = sink;
  }

  /** How many recordings and gap markers have been found. */
  public int found() {
    return players.size() + markers.size();
  }

  /** Whether a recording has paused, and it is too early to say that its node is lost. */
  public boolean hasPausedRecording() {
    return players.values().stream().anyMatch(player -> player.state() == State.PAUSED);
  }

  /**
   * Ships what has been recorded by now. Returns false if it stopped at a recording that is still
   * growing.
   */
  public boolean catchUp() throws IOException, ExecutionException, InterruptedException {
    scan();
    for (RecordingPlayer player : List.copyOf(players.values())) {
      player.setMarkers(markers.values());
      if (player.state() == State.PAUSED) {
        load(player, reached);
      }
    }
    boolean all = play();
    flush();
    return all;
  }

  /**
   * Lets the monitor act on what is shipped, and saves the bookmarks.
   *
   * @param leaving whether ingesting stops now, perhaps for long. A job that still runs can change
   *     any of its targets meanwhile, so none of them is to be checked.
   */
  public void checkpoint(boolean leaving)
      throws IOException, ExecutionException, InterruptedException {
    Set<String> liveRuns = activeWriters().map(follower -> follower.name().run()).collect(toSet());
    Set<Key> staying =
        leaving
            ? pacer.keysOf(liveRuns)
            : activeWriters().flatMap(JournalFollower::activeKeys).collect(toSet());
    List<OutgoingRecord> heartbeats =
        players.values().stream().flatMap(one -> one.heartbeat().stream()).toList();
    if (leaving || reached != paced || !heartbeats.isEmpty()) {
      paced = reached;
      for (RecordingPlayer player : players.values()) {
        if (player.state() == State.STOPPED) {
          pending.addAll(pacer.release(player.runs(), player.horizon(), staying));
        }
      }
      pending.addAll(pacer.pace(Instant.ofEpochSecond(0, reached), staying, liveRuns));
    }
    heldHeartbeats.addAll(heartbeats);
    flush();
    // A lost node's alert lists its open targets, so the monitor must read the backlog first.
    if (heldHeartbeats.stream().anyMatch(beat -> ((Heartbeat) beat.body()).getSilentMillis() > 0)) {
      listener.awaitMonitor();
    }
    pending.addAll(heldHeartbeats);
    heldHeartbeats.clear();
    flush();
    reportMarkers();
    for (var player : players.entrySet()) {
      Optional<Bookmark> moved = player.getValue().nextBookmark(liveRuns);
      if (moved.isPresent()) {
        bookmarks.save(nameOf(player.getKey()), moved.get());
      }
    }
  }

  @Override
  public void close() {
    sink.close();
  }

  private Stream<JournalFollower> activeWriters() {
    return players.values().stream().flatMap(player -> player.activeWriters().stream());
  }

  private void scan() throws IOException {
    markers.clear();
    for (Path folder : folders) {
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
        for (Path file : files) {
          GapMarker.read(file).ifPresent(marker -> markers.put(file, marker));
          if (nameOf(file).endsWith(Recording.SUFFIX) && !unreadable.contains(file)) {
            scan(file);
          }
        }
      } catch (NoSuchFileException e) {
        // The first recorder will create the folder.
      }
    }
  }

  private void scan(Path file) {
    try {
      RecordingPlayer known = players.get(file);
      if (known != null) {
        known.refresh();
      } else if (Files.isRegularFile(file)) {
        players.put(file, new RecordingPlayer(file, bookmarks.load(nameOf(file)), timeout));
      }
    } catch (IOException e) {
      skipUnreadable(file, e);
    }
  }

  /** Reports and skips a recording, so that it does not hold up the others. */
  private void skipUnreadable(Path file, IOException error) {
    players.remove(file);
    unreadable.add(file);
    listener.problem(
        file,
        error instanceof AccessDeniedException
            ? "permission denied"
            : String.valueOf(error.getMessage()),
        true);
  }

  private boolean play() throws IOException, ExecutionException, InterruptedException {
    PriorityQueue<Turn> turns = new PriorityQueue<>(Comparator.comparingLong(Turn::due));
    players.values().forEach(player -> enqueue(player, turns));
    while (!turns.isEmpty()) {
      long goal = Math.max(reached + STEP_NANOS, turns.element().due());
      List<RecordingPlayer> due = new ArrayList<>();
      while (!turns.isEmpty() && turns.element().due() <= goal) {
        due.add(turns.remove().player());
      }
      boolean recorded = true;
      for (RecordingPlayer player : due) {
        recorded &= load(player, goal);
      }
      if (!recorded) {
        return false;
      }
      due.removeIf(player -> unreadable.contains(player.file()));
      step(due, goal);
      due.forEach(player -> enqueue(player, turns));
    }
    return true;
  }

  private static void enqueue(RecordingPlayer player, PriorityQueue<Turn> turns) {
    long due = player.due();
    if (due != RecordingPlayer.NEVER) {
      turns.add(new Turn(due, player));
    }
  }

  private boolean load(RecordingPlayer player, long goal) {
    boolean wasDamaged = player.isDamaged();
    State before = player.state();
    try {
      boolean recorded = player.loadUntil(goal);
      if (player.isDamaged() && !wasDamaged) {
        listener.problem(player.file(), "a damaged part is left out", false);
      }
      if (player.state() == State.STOPPED && before != State.STOPPED) {
        listener.problem(player.file(), "it stops in mid-job", false);
      }
      return recorded;
    } catch (IOException e) {
      skipUnreadable(player.file(), e);
      return true;
    }
  }

  private void step(List<RecordingPlayer> due, long goal)
      throws IOException, ExecutionException, InterruptedException {
    List<TimedRecord> records = new ArrayList<>();
    for (RecordingPlayer player : due) {
      records.addAll(player.playUntil(goal));
    }
    reached = goal;
    records.sort(Comparator.comparingLong(TimedRecord::time));
    List<OutgoingRecord> following = new ArrayList<>();
    for (TimedRecord timed : records) {
      List<OutgoingRecord> more = pacer.note(timed.record());
      if (!timed.shippedBefore()) {
        add(timed.record());
        following.addAll(more);
      }
    }
    pending.addAll(following);
    if (pendingEvents >= FLUSH_EVENTS) {
      flush();
    }
  }

  private void reportMarkers() throws IOException, ExecutionException, InterruptedException {
    for (var found : markers.entrySet()) {
      String name = nameOf(found.getKey());
      if (bookmarks.load(name).isEmpty()) {
        GapMarker marker = found.getValue();
        listener.problem(
            found.getKey(),
            "the folder was " + marker.why() + " for job " + marker.job().name(),
            false);
        add(marker.report());
        flush();
        bookmarks.save(name, new Bookmark(0, 0, 0, 0));
      }
    }
  }

  private void add(OutgoingRecord record) {
    pending.add(record);
    if (record.body() instanceof Batch batch) {
      pendingEvents += batch.getEvents().size();
      listener.sending(JobId.of(batch.getWriter()), batch.getEvents().size());
    }
  }

  /** If this throws, the next call sends the pending records again. */
  private void flush() throws ExecutionException, InterruptedException {
    if (!pending.isEmpty()) {
      sink.send(pending);
      pending.clear();
      pendingEvents = 0;
    }
  }

  private static String nameOf(Path file) {
    return file.getFileName().toString();
  }

  private record Turn(long due, RecordingPlayer player) {}
}
