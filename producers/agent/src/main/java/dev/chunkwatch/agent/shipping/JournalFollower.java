package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.agent.liveness.ChildExitReports;
import dev.chunkwatch.agent.liveness.ChildExitReports.Child;
import dev.chunkwatch.agent.liveness.ChildExitReports.ExitReport;
import dev.chunkwatch.agent.liveness.ChildExitReports.JournalStart;
import dev.chunkwatch.agent.liveness.ProcessLiveness;
import dev.chunkwatch.agent.spool.JournalSource;
import dev.chunkwatch.agent.translate.EntryTranslator;
import dev.chunkwatch.agent.translate.EventBatcher;
import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.JournalProgress.OpenTarget;
import dev.chunkwatch.agent.translate.LossReporter;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.UnusableEntryException;
import dev.chunkwatch.agent.translate.WriterIdentity;
import dev.chunkwatch.avro.CallSample;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.JournalView;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one writer from its journal's first entry until Kafka has acknowledged its end. */
public final class JournalFollower {
  /** How long to wait for a parent to report how its child ended. */
  private static final long EXIT_REPORT_WAIT_NANOS = 120_000_000;

  /**
   * A report that comes this long after the writer's own exit is about another process with its
   * pid.
   */
  private static final long MAX_EXIT_HANDLER_NANOS = 10_000_000_000L;

  /** How long a process usually lives on after its last entry, if it exits. */
  private static final long EXIT_NANOS = 200_000_000;

  /** A journal that has no first entry after this long could not be allocated. */
  private static final long FIRST_ENTRY_TIMEOUT_NANOS = 2_000_000_000L;

  private final JournalName name;
  private final JournalSource source;
  private final JournalSource.SourceJournal journal;
  private final ChildExitReports exitReports;
  private final MemoryBudget memory;
  private final JournalProgress progress;
  private final JournalView reader;
  private final LossReporter losses;
  private final long foundAt;
  private final ArrayDeque<BufferedEntry> buffered = new ArrayDeque<>();
  private ProcessLiveness liveness;
  private @Nullable Writer writer;
  private long lastTime;
  private long readAt;
  private long horizon;
  private long nextTime = Long.MAX_VALUE;
  private boolean drained;
  private boolean ended;
  private boolean hasReadRunEnd;

  /** How many of the buffered entries are not plain. */
  private int urgentEntries;

  private long exitReportWaitNanos = EXIT_REPORT_WAIT_NANOS;
  private long sampledAt;
  private @Nullable CallSample callReported;

  /**
   * An entry that is read but not yet translated. {@code order} is its time, clamped so that it
   * lies neither in the future nor before earlier entries.
   */
  private record BufferedEntry(long position, long time, long order, Entry entry, boolean urgent) {}

  JournalFollower(
      JournalSource source,
      JournalSource.SourceJournal journal,
      ChildExitReports exitReports,
      MemoryBudget memory)
      throws IOException {
    this.source = source;
    this.journal = journal;
    this.exitReports = exitReports;
    this.memory = memory;
    name = journal.name();
    progress = journal.progress();
    reader = journal.journal();
    foundAt = source.now();
    losses = new LossReporter(reader, progress, foundAt);
    lastTime = progress.startedAt;
    liveness = journal.liveness(progress.started);
    identify();
  }

  public JournalName name() {
    return name;
  }

  @Nullable Writer writer() {
    return writer;
  }

  boolean isRun() {
    return progress.isRun;
  }

  boolean isDead() {
    return liveness.dead;
  }

  /** Whether the writer's end has been added to a round. No event follows it. */
  boolean hasEnded() {
    return ended;
  }

  /** Whether every entry that the journal held at the last read has been translated. */
  boolean isDrained() {
    return drained && buffered.isEmpty();
  }

  /** Whether there is more to read at once. */
  boolean isBehind() {
    return !drained;
  }

  /** Whether this is a run whose command has ended, or that is itself dead. */
  public boolean isRunOver() {
    return progress.isRun && isDrained() && (progress.runWaitStatus != null || liveness.dead);
  }

  /** Like {@link #isRunOver}, but true as soon as the end has been read. */
  boolean isRunEnding() {
    return hasReadRunEnd || isRunOver();
  }

  /** Whether the writer has just said that it exits, and still lives. */
  boolean isExiting(long now) {
    return progress.exitStatus != null && !liveness.dead && Math.abs(now - lastTime) < EXIT_NANOS;
  }

  /** The time up to which every entry of this journal has been read. */
  long horizon() {
    return horizon;
  }

  /** The keys of the writer's job and of the targets that it has open. */
  public Stream<Key> activeKeys() {
    Stream<Key> job = Stream.ofNullable(writer).map(known -> JobId.of(known).key());
    return Stream.concat(job, progress.handles().values().stream().map(OpenTarget::key));
  }

  /**
   * The targets that the writer is writing or closed last. Empty if it has done nothing since the
   * last call.
   */
  List<Key> takeWrittenTargets() {
    if (lastTime == sampledAt) {
      return List.of();
    }
    sampledAt = lastTime;
    Stream<Key> open =
        progress.handles().values().stream().filter(OpenTarget::writing).map(OpenTarget::key);
    return Stream.concat(open, progress.recentlyClosed().stream()).toList();
  }

  /**
   * Returns whether the process has just been found dead. A later {@link #read} is then known to
   * see the journal complete.
   */
  boolean probe(long now) {
    boolean wasDead = liveness.dead;
    liveness.probe(now);
    return liveness.dead && !wasDead;
  }

  void read(long now) throws IOException {
    progress.forgetOldKeys();
    read(now, memory.readAheadBytes(!isDrained()));
  }

  /** Reads a little between rounds, and returns whether more than a few plain writes wait. */
  boolean glance(long now) throws IOException {
    read(now, memory.readAheadBytes(false));
    return !drained || urgentEntries > 0;
  }

  private void read(long now, int window) throws IOException {
    boolean known = progress.started != null;
    if (buffered.isEmpty()
        || JournalReader.distance(buffered.getFirst().position(), reader.position()) < window) {
      readMore(window);
    } else {
      drained = false;
    }
    if (!known && progress.started != null) {
      liveness.close();
      liveness = journal.liveness(progress.started);
      identify();
      liveness.probe(now);
      if (drained) {
        readMore(window);
      }
    }
    long latest = buffered.isEmpty() ? reader.notBefore() : buffered.getLast().order();
    horizon = Math.max(horizon, drained ? now : latest);
  }

  /** The parent's report of how the writer ended, if there is one. */
  Optional<ExitReport> exitReport() {
    return Optional.ofNullable(progress.started)
        .flatMap(
            s ->
                exitReports.firstSince(
                    new Child(s.pidNamespace(), name.pid()), s.startTicks(), lastTime));
  }

  void skipExitReportWait() {
    exitReportWaitNanos = 0;
  }

  /** When the next buffered entry happened, or {@code Long.MAX_VALUE} if there is none. */
  long nextTime() {
    return nextTime;
  }

  /** The same for the next entry that is not plain. */
  long nextUrgentTime() {
    return urgentEntries == 0
        ? Long.MAX_VALUE
        : buffered.stream().filter(BufferedEntry::urgent).findFirst().orElseThrow().order();
  }

  /** Translates the buffered entries up to a time, or until the round is full. */
  void translateUntil(long time, EventBatcher batches) {
    EntryTranslator translator =
        writer == null ? null : new EntryTranslator(writer, progress, batches);
    while (nextTime() <= time && !batches.isFull()) {
      BufferedEntry next = buffered.removeFirst();
      urgentEntries -= next.urgent() ? 1 : 0;
      nextTime = buffered.isEmpty() ? Long.MAX_VALUE : buffered.getFirst().order();
      try {
        if (translator == null) {
          throw new UnusableEntryException(Entry.Limit.NONE);
        }
        translator.translate(next.position(), next.time(), next.entry());
      } catch (IllegalArgumentException e) {
        progress.countUnusable(
            e instanceof UnusableEntryException unusable ? unusable.limit : Entry.Limit.NONE);
      }
    }
  }

  /**
   * Adds events for losses, and for the writer's end if that is due.
   *
   * @param run a writer of the same run, whose identity is used if this journal has no first entry
   */
  void observe(long now, @Nullable Writer run, EventBatcher batches) {
    boolean unidentified = writer == null;
    if (ended || (unidentified && !liveness.dead && now - foundAt < FIRST_ENTRY_TIMEOUT_NANOS)) {
      return;
    }
    EntryTranslator translator =
        new EntryTranslator(
            writer != null ? writer : WriterIdentity.placeholder(name, run, source.node()),
            progress,
            batches);
    losses.report(now, isDrained(), translator);
    if (liveness.dead && isDrained() && !progress.isRun) {
      observeEnd(now, translator);
    }
  }

  /** Tells collectively opened files what this rank is doing, if that has changed. */
  void sampleCall(long now, EventBatcher batches) {
    CallSample call = new CallSample(reader.lastCall().name(), reader.lastCall().inside());
    if (ended || call.getCall().isEmpty() || call.equals(callReported)) {
      return;
    }
    List<OpenTarget> collective =
        progress.handles().values().stream().filter(OpenTarget::collective).toList();
    if (collective.isEmpty()) {
      return;
    }
    callReported = call;
    collective.forEach(handle -> observe(handle.key(), now, call, batches));
  }

  /** Adds an event that the agent observed, under the key of the writer's job. */
  void addJobEvent(long now, Object body, EventBatcher batches) {
    if (writer != null) {
      observe(Key.job(JobId.text(writer)), now, body, batches);
    }
  }

  void endRun(long now, EventBatcher batches) {
    Integer status = progress.runWaitStatus;
    if (status != null) {
      status = (status & 0x7f) == 0 ? status >> 8 & 0xff : 128 + (status & 0x7f);
    }
    if (!progress.isContinuation) {
      addJobEvent(now, new RunEnd(status), batches);
    }
    ended = true;
  }

  /** Frees all translated entries. Call it once Kafka has acknowledged the round. */
  void acknowledge(long now) throws IOException {
    if (ended) {
      progress.release();
      liveness.close();
      journal.delete();
    } else {
      journal.free(buffered.isEmpty() ? reader.position() : buffered.getFirst().position(), now);
    }
  }

  void close() throws IOException {
    liveness.close();
    journal.close();
  }

  /**
   * Builds the writer's identity. One in a container gets its pid on the host, if that was found.
   */
  private void identify() {
    if (progress.started != null) {
      progress.hostPid = progress.hostPid == 0 ? liveness.pid() : progress.hostPid;
      writer = WriterIdentity.of(name, progress.started, progress.startedAt, source.node());
      writer.setPid(progress.hostPid == 0 ? writer.getPid() : progress.hostPid);
    }
  }

  private void readMore(int window) throws IOException {
    int torn = reader.torn();
    int segment = JournalReader.segmentOf(reader.position());
    readAt = source.now();
    drained = reader.read(this::buffer, window);
    if (!drained && JournalReader.segmentOf(reader.position()) != segment) {
      drained = reader.read(this::buffer, window);
    }
    if (reader.torn() > torn) {
      progress.countUnusable(Entry.Limit.NONE);
    }
  }

  private void buffer(long position, long time, Entry entry) {
    // Only an entry that was made during this read needs a new look at the clock.
    long now = time > readAt ? source.now() : readAt;
    lastTime = time;
    if (entry instanceof Entry.Started started && progress.started == null) {
      progress.started = WriterIdentity.trimmed(started);
      progress.startedAt = time;
      exitReports.add(
          new Child(started.pidNamespace(), name.pid()),
          new JournalStart(started.startTicks(), time, now));
    } else if (entry instanceof Entry.Exited exited) {
      progress.exitStatus = exited.status() & 0xff;
    } else if (entry instanceof Entry.RunEnded) {
      hasReadRunEnd = true;
    } else if (entry instanceof Entry.ChildEnded child && progress.started != null) {
      exitReports.add(
          new Child(progress.started.pidNamespace(), child.pid()),
          new ExitReport(child.waitStatus(), time, now));
    }
    boolean earlierBoot =
        progress.started != null && !progress.started.bootId().equals(source.node().bootId());
    // Clamp the time, or a journal with old timestamps would hold up all the others.
    long earliest =
        Math.max(buffered.isEmpty() ? horizon : buffered.getLast().order(), reader.notBefore());
    long order = Math.max(earliest, earlierBoot ? 0 : Math.min(time, now));
    boolean urgent = !entry.isPlain();
    buffered.add(new BufferedEntry(position, time, order, entry, urgent));
    urgentEntries += urgent ? 1 : 0;
    nextTime = Math.min(nextTime, order);
  }

  private void observeEnd(long now, EntryTranslator translator) {
    Optional<ExitReport> report =
        exitReport()
            .filter(
                found ->
                    progress.exitStatus == null
                        || found.time() - lastTime < MAX_EXIT_HANDLER_NANOS);
    Integer status = liveness.waitStatus;
    if (status == null) {
      // The parent's report overrides the writer's own exit status, since an exit handler can still
      // crash.
      Integer exit = progress.exitStatus == null ? null : progress.exitStatus << 8;
      status = report.map(ExitReport::waitStatus).orElse(exit);
    }
    if (status != null || now - liveness.seenDeadAt >= exitReportWaitNanos) {
      long estimatedEnd =
          progress.exitStatus == null ? Math.max(lastTime, liveness.seenDeadAt) : lastTime;
      translator.observeEnd(
          report.map(ExitReport::time).orElse(estimatedEnd), liveness.end(status));
      ended = true;
    }
  }

  private void observe(Key key, long now, Object body, EventBatcher batches) {
    if (writer != null) {
      new EntryTranslator(writer, progress, batches).observe(key, now, body);
    }
  }
}
