package dev.chunkwatch.agent.ingest;

import dev.chunkwatch.agent.liveness.ProcessLiveness;
import dev.chunkwatch.agent.spool.JournalSource;
import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalView;
import dev.chunkwatch.journal.RecordingReader.Frame;
import dev.chunkwatch.journal.RecordingReader.TimedEntry;
import dev.chunkwatch.schemas.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A node as the frames of its recording describe it. The caller advances its clock. */
final class RecordedNode implements JournalSource {
  /** Free space that is measured later than this says nothing of the job. */
  private static final Duration MAX_SAMPLE_DELAY = Duration.ofSeconds(10);

  private static final int MAX_REMEMBERED = 4096;

  private final Map<JournalName, RecordedJournal> journals = new HashMap<>();
  private final Set<JournalName> runs = new LinkedHashSet<>();

  /** Shipped journals, to be ignored: a restarted recorder may copy them again. */
  private final Set<JournalName> finished = new LinkedHashSet<>();

  /**
   * The time of each write that ended a run, which is the earliest that the run can have returned.
   */
  private final Deque<Long> runEnds = new ArrayDeque<>();

  private boolean endsRun;
  private NodeIdentity node;
  private long clockOffset;
  private long horizon;
  private long latest;
  private long now = Long.MIN_VALUE;
  private boolean heartbeatSeen;
  private boolean busy;

  /** Until the recorder's first heartbeat, {@code placeholder} is all that is known. */
  RecordedNode(NodeIdentity placeholder) {
    node = placeholder;
  }

  /**
   * Loads a frame. Returns whether it was a heartbeat, which ends each of the recorder's writes.
   */
  boolean load(Frame frame) {
    List<TimedEntry> entries = frame.entries();
    TimedEntry started =
        !entries.isEmpty() && entries.get(0).entry() instanceof Entry.Started
            ? entries.get(0)
            : null;
    int first = started == null ? 0 : 1;
    if (entries.size() <= first) {
      return false;
    }
    TimedEntry head = entries.get(first);
    latest = Math.max(latest, head.time());
    if (head.entry() instanceof Entry.RecorderBeat beat) {
      // Ignore a heartbeat that is read a second time: journals may have begun since.
      if (head.time() == latest) {
        beat(head.time(), beat);
      }
      return true;
    }
    busy = true;
    if (head.entry() instanceof Entry.JournalEnded ended) {
      Optional<RecordedJournal> known = journal(ended.name());
      known.ifPresent(journal -> journal.end(ended));
      endsRun |= known.filter(journal -> runs.contains(journal.name)).isPresent();
    } else if (head.entry() instanceof Entry.JournalCopied copied) {
      List<TimedEntry> rest = entries.subList(first + 1, entries.size());
      int length = rest.isEmpty() ? 0 : frame.length() - rest.get(0).offset();
      journal(copied.name()).ifPresent(journal -> copy(journal, started, head, rest, length));
    }
    return false;
  }

  /**
   * Notes a loss for every run, since a damaged frame may belong to any. Returns false if there is
   * no run.
   */
  boolean markLostFrame() {
    runs.forEach(run -> journal(run.toString()).ifPresent(journal -> journal.markLoss(latest)));
    return !runs.isEmpty();
  }

  /** Ends the journals of a run whose events the recorder has discarded. */
  void abandon(String run, int status) {
    for (RecordedJournal journal : journals.values()) {
      if (journal.name.run().equals(run)) {
        journal.abandon(latest, runs.contains(journal.name) ? status : null);
      }
    }
  }

  /** Notes that more of a run was journalled than its recorder could write before it died. */
  void markLostTail(String run) {
    journals.values().stream()
        .filter(one -> one.name.run().equals(run))
        .forEach(one -> one.markLoss(latest));
  }

  /** Moves the horizon past all that is loaded, as no more is expected for now. */
  void advanceHorizon() {
    horizon = Math.max(horizon, latest);
  }

  /** Whether the recorder had more to come when it last wrote. */
  boolean isBusy() {
    return busy && !journals.isEmpty();
  }

  /** Whether a journal of that run has yet to be shipped to its end. */
  boolean hasRun(String run) {
    return runs.stream().anyMatch(journal -> journal.run().equals(run));
  }

  boolean hasJournals() {
    return !journals.isEmpty();
  }

  /** The time of day, in nanoseconds, up to which everything is loaded. */
  long horizon() {
    return horizon + clockOffset;
  }

  /** When the next entry or run end is due; {@code Long.MAX_VALUE} if there is none. */
  long nextDue() {
    long due =
        journals.values().stream().mapToLong(RecordedJournal::nextDue).min().orElse(Long.MAX_VALUE);
    due = runEnds.isEmpty() ? due : Math.min(due, runEnds.getFirst());
    return due == Long.MAX_VALUE ? due : due + clockOffset;
  }

  /** The moments up to a time at which a run has ended. Each is given once. */
  List<Long> takeRunEnds(long until) {
    List<Long> due = new ArrayList<>();
    while (!runEnds.isEmpty() && timeOfDay(runEnds.getFirst()) <= until) {
      due.add(timeOfDay(runEnds.removeFirst()));
    }
    return due;
  }

  long timeOfDay(long monotonic) {
    return monotonic + clockOffset;
  }

  void moveTo(long timeOfDay) {
    now = Math.max(now, timeOfDay - clockOffset);
  }

  @Override
  public NodeIdentity node() {
    return node;
  }

  @Override
  public long now() {
    return now;
  }

  @Override
  public List<SourceJournal> admit(
      Set<JournalName> followed, Set<JournalName> endedRuns, MemoryBudget memory) {
    List<SourceJournal> admitted = new ArrayList<>();
    for (RecordedJournal journal : journals.values()) {
      if (!followed.contains(journal.name) && journal.nextDue() <= now) {
        admitted.add(new AdmittedJournal(journal, new JournalProgress(memory)));
      }
    }
    memory.expect(admitted.size());
    return admitted;
  }

  @Override
  public boolean hasWaiting(@Nullable String run) {
    return false;
  }

  @Override
  public boolean isLive() {
    return false;
  }

  @Override
  public boolean canMeasure(Key target) {
    Instant then = Instant.ofEpochMilli(TimeUnit.NANOSECONDS.toMillis(timeOfDay(now)));
    return target.host() == null && then.plus(MAX_SAMPLE_DELAY).isAfter(Instant.now());
  }

  private void beat(long time, Entry.RecorderBeat beat) {
    node =
        new NodeIdentity(
            beat.host() + ":" + beat.spool(), beat.host(), node.user(), beat.bootId(), 0);
    clockOffset = beat.wallNanos() - time;
    horizon = Math.max(horizon, Math.min(time, beat.horizon()));
    heartbeatSeen = true;
    if (endsRun) {
      runEnds.add(time);
      endsRun = false;
    }
    busy = beat.writers() > 0;
    if (!busy) {
      journals.values().forEach(journal -> journal.abandon(time, null));
    }
  }

  private void copy(
      RecordedJournal journal,
      @Nullable TimedEntry started,
      TimedEntry head,
      List<TimedEntry> rest,
      int length) {
    if (!heartbeatSeen && started != null && started.entry() instanceof Entry.Started writer) {
      node = new NodeIdentity(node.id(), writer.host(), node.user(), writer.bootId(), 0);
      clockOffset = writer.wallNanos() - started.time();
    }
    if (rest.stream().anyMatch(timed -> timed.entry() instanceof Entry.RunStarted)) {
      runs.add(journal.name);
    }
    journal.load(started, head, rest, length);
  }

  private Optional<RecordedJournal> journal(String name) {
    return JournalName.parse(name)
        .filter(parsed -> !finished.contains(parsed))
        .map(
            parsed ->
                journals.computeIfAbsent(parsed, same -> new RecordedJournal(same, this::now)));
  }

  private final class AdmittedJournal implements SourceJournal {
    private final RecordedJournal journal;
    private final JournalProgress progress;

    AdmittedJournal(RecordedJournal journal, JournalProgress progress) {
      this.journal = journal;
      this.progress = progress;
    }

    @Override
    public JournalName name() {
      return journal.name;
    }

    @Override
    public JournalProgress progress() {
      return progress;
    }

    @Override
    public JournalView journal() {
      return journal;
    }

    @Override
    public ProcessLiveness liveness(Entry.@Nullable Started started) {
      return journal.liveness();
    }

    @Override
    public void free(long position, long time) {}

    @Override
    public void delete() {
      journals.remove(journal.name);
      runs.remove(journal.name);
      finished.add(journal.name);
      if (finished.size() > MAX_REMEMBERED) {
        finished.remove(finished.iterator().next());
      }
    }

    @Override
    public void close() {}
  }
}
