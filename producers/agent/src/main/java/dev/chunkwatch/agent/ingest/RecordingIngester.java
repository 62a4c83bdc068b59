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
 * Ships the records in some folders. It plays them all by one clock, so that the log has different
 * hosts' events in the order they happened, and goes no further than every live record has come.
 */
public final class RecordingIngester implements AutoCloseable {
  private static final long STEP_NANOS = 250_000_000;

  /** So many events are gathered before Kafka is waited for. */
  private static final int PARCEL_EVENTS = 20_000;

  private final List<Path> folders;
  private final BookmarkStore bookmarks;
  private final Duration timeout;
  private final EventSink sink;
  private final Listener listener;
  private final RecordedKeyPacer pacer = new RecordedKeyPacer();
  private final Map<Path, RecordingPlayer> playbacks = new TreeMap<>();
  private final Map<Path, GapMarker> marks = new HashMap<>();
  private final Set<Path> refused = new HashSet<>();
  private final List<OutgoingRecord> parcel = new ArrayList<>();

  /** Heartbeats that wait for the parcel before them. */
  private final List<OutgoingRecord> unsent = new ArrayList<>();

  private int parcelEvents;
  private long reached;
  private long paced;

  /** Hears what is ingested. */
  public interface Listener {
    /** So many events of a job are about to be sent. */
    void sending(JobId job, int events);

    /**
     * Something that the user should know of a record, as a phrase. It is left out if {@code
     * fatal}.
     */
    void trouble(Path record, String what, boolean fatal);

    /** Returns once the monitor has read what was sent, or seems not to be there. */
    void awaitMonitor() throws InterruptedException;
  }

  /**
   * Ships nothing yet.
   *
   * @param bookmarks a folder that belongs with this Kafka
   * @param timeout how long a record may pause before its node is lost
   */
  public RecordingIngester(
      List<Path> folders,
      Path bookmarks,
      Duration timeout,
      Supplier<KafkaCluster> destination,
      Listener listener) {
    this(folders, bookmarks, timeout, new KafkaEventSink(destination), listener);
  }

  RecordingIngester(
      List<Path> folders, Path bookmarks, Duration timeout, EventSink sink, Listener listener) {
    this.timeout = timeout;
    this.folders = folders;
    this.bookmarks = new BookmarkStore(bookmarks);
    this.listener = listener;
    this.sink = sink;
  }

  /** How many records and marks have been found. */
  public int found() {
    return playbacks.size() + marks.size();
  }

  /** Whether a record has paused, and it is too early to say that its node is lost. */
  public boolean hasPausedRecording() {
    return playbacks.values().stream().anyMatch(playback -> playback.state() == State.PAUSED);
  }

  /**
   * Ships what has been recorded by now. Returns false if it stopped at a record that is growing.
   */
  public boolean catchUp() throws IOException, ExecutionException, InterruptedException {
    look();
    for (RecordingPlayer playback : List.copyOf(playbacks.values())) {
      playback.setMarkers(marks.values());
      if (playback.state() == State.PAUSED) {
        load(playback, reached);
      }
    }
    boolean all = play();
    flush();
    return all;
  }

  /**
   * Lets the monitor act on what is shipped, and notes how far that is.
   *
   * @param leaving whether nobody may ship the rest for a while. A job that still runs can change
   *     any of its targets meanwhile, so none of them is to be checked.
   */
  public void checkpoint(boolean leaving)
      throws IOException, ExecutionException, InterruptedException {
    Set<String> liveRuns = atWork().map(follower -> follower.name().run()).collect(toSet());
    Set<Key> staying =
        leaving
            ? pacer.keysOf(liveRuns)
            : atWork().flatMap(JournalFollower::activeKeys).collect(toSet());
    List<OutgoingRecord> beats =
        playbacks.values().stream().flatMap(one -> one.heartbeat().stream()).toList();
    if (leaving || reached != paced || !beats.isEmpty()) {
      paced = reached;
      for (RecordingPlayer playback : playbacks.values()) {
        if (playback.state() == State.STOPPED) {
          parcel.addAll(pacer.release(playback.runs(), playback.horizon(), staying));
        }
      }
      parcel.addAll(pacer.pace(Instant.ofEpochSecond(0, reached), staying, liveRuns));
    }
    unsent.addAll(beats);
    flush();
    // A lost node's alert names what is open there, which the monitor learns from a backlog late.
    if (unsent.stream().anyMatch(beat -> ((Heartbeat) beat.body()).getSilentMillis() > 0)) {
      listener.awaitMonitor();
    }
    parcel.addAll(unsent);
    unsent.clear();
    flush();
    reportMarks();
    for (var playback : playbacks.entrySet()) {
      Optional<Bookmark> moved = playback.getValue().advance(liveRuns);
      if (moved.isPresent()) {
        bookmarks.save(nameOf(playback.getKey()), moved.get());
      }
    }
  }

  @Override
  public void close() {
    sink.close();
  }

  private Stream<JournalFollower> atWork() {
    return playbacks.values().stream().flatMap(playback -> playback.activeWriters().stream());
  }

  private void look() throws IOException {
    marks.clear();
    for (Path folder : folders) {
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
        for (Path file : files) {
          GapMarker.read(file).ifPresent(mark -> marks.put(file, mark));
          if (nameOf(file).endsWith(Recording.SUFFIX) && !refused.contains(file)) {
            look(file);
          }
        }
      } catch (NoSuchFileException e) {
        // Its first recorder makes it.
      }
    }
  }

  private void look(Path file) {
    try {
      RecordingPlayer known = playbacks.get(file);
      if (known != null) {
        known.look();
      } else if (Files.isRegularFile(file)) {
        playbacks.put(file, new RecordingPlayer(file, bookmarks.load(nameOf(file)), timeout));
      }
    } catch (IOException e) {
      refuse(file, e);
    }
  }

  /** One record that cannot be read must not keep the others waiting. */
  private void refuse(Path file, IOException error) {
    playbacks.remove(file);
    refused.add(file);
    listener.trouble(
        file,
        error instanceof AccessDeniedException
            ? "permission denied"
            : String.valueOf(error.getMessage()),
        true);
  }

  private boolean play() throws IOException, ExecutionException, InterruptedException {
    PriorityQueue<Turn> turns = new PriorityQueue<>(Comparator.comparingLong(Turn::due));
    playbacks.values().forEach(playback -> enqueue(playback, turns));
    while (!turns.isEmpty()) {
      long goal = Math.max(reached + STEP_NANOS, turns.element().due());
      List<RecordingPlayer> due = new ArrayList<>();
      while (!turns.isEmpty() && turns.element().due() <= goal) {
        due.add(turns.remove().playback());
      }
      boolean recorded = true;
      for (RecordingPlayer playback : due) {
        recorded &= load(playback, goal);
      }
      if (!recorded) {
        return false;
      }
      due.removeIf(playback -> refused.contains(playback.file()));
      step(due, goal);
      due.forEach(playback -> enqueue(playback, turns));
    }
    return true;
  }

  private static void enqueue(RecordingPlayer playback, PriorityQueue<Turn> turns) {
    long due = playback.due();
    if (due != RecordingPlayer.NEVER) {
      turns.add(new Turn(due, playback));
    }
  }

  private boolean load(RecordingPlayer playback, long goal) {
    boolean wasDamaged = playback.isDamaged();
    State before = playback.state();
    try {
      boolean recorded = playback.loadUntil(goal);
      if (playback.isDamaged() && !wasDamaged) {
        listener.trouble(playback.file(), "a damaged part is left out", false);
      }
      if (playback.state() == State.STOPPED && before != State.STOPPED) {
        listener.trouble(playback.file(), "it stops in mid-job", false);
      }
      return recorded;
    } catch (IOException e) {
      refuse(playback.file(), e);
      return true;
    }
  }

  private void step(List<RecordingPlayer> due, long goal)
      throws IOException, ExecutionException, InterruptedException {
    List<TimedRecord> records = new ArrayList<>();
    for (RecordingPlayer playback : due) {
      records.addAll(playback.playUntil(goal));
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
    parcel.addAll(following);
    if (parcelEvents >= PARCEL_EVENTS) {
      flush();
    }
  }

  private void reportMarks() throws IOException, ExecutionException, InterruptedException {
    for (var found : marks.entrySet()) {
      String name = nameOf(found.getKey());
      if (bookmarks.load(name).isEmpty()) {
        GapMarker mark = found.getValue();
        listener.trouble(
            found.getKey(),
            "the folder was " + mark.why() + " for job " + mark.job().name(),
            false);
        add(mark.report());
        flush();
        bookmarks.save(name, new Bookmark(0, 0, 0, 0));
      }
    }
  }

  private void add(OutgoingRecord record) {
    parcel.add(record);
    if (record.body() instanceof Batch batch) {
      parcelEvents += batch.getEvents().size();
      listener.sending(JobId.of(batch.getWriter()), batch.getEvents().size());
    }
  }

  /** If this throws, the next call sends the parcel again. */
  private void flush() throws ExecutionException, InterruptedException {
    if (!parcel.isEmpty()) {
      sink.send(parcel);
      parcel.clear();
      parcelEvents = 0;
    }
  }

  private static String nameOf(Path file) {
    return file.getFileName().toString();
  }

  private record Turn(long due, RecordingPlayer playback) {}
}
