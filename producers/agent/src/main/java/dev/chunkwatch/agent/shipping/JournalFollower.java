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
  /** How long a parent gets to say how its child ended. */
  private static final long REAP_NANOS = 120_000_000;

  /** An exit handler that crashes does so soon. Later word is of another process with the pid. */
  private static final long EXIT_NANOS = 10_000_000_000L;

  /** A journal that has no first entry after this long has found no room. */
  private static final long BIRTH_NANOS = 2_000_000_000L;

  private final JournalName name;
  private final JournalSource source;
  private final JournalSource.SourceJournal feed;
  private final ChildExitReports reapings;
  private final MemoryBudget memory;
  private final JournalProgress progress;
  private final JournalView reader;
  private final LossReporter losses;
  private final long foundAt;
  private final ArrayDeque<BufferedEntry> buffered = new ArrayDeque<>();
  private ProcessLiveness life;
  private @Nullable Writer writer;
  private long lastTime;
  private long horizon;
  private long nextTime = Long.MAX_VALUE;
  private boolean drained;
  private boolean ended;
  private long reapNanos = REAP_NANOS;
  private long sampledAt;
  private @Nullable CallSample callReported;

  /** An entry that is read but not yet translated. {@code order} is its time, made trustworthy. */
  private record BufferedEntry(long position, long time, long order, Entry entry) {}

  JournalFollower(
      JournalSource source,
      JournalSource.SourceJournal feed,
      ChildExitReports reapings,
      MemoryBudget memory)
      throws IOException {
    this.source = source;
    this.feed = feed;
    this.reapings = reapings;
    this.memory = memory;
    name = feed.name();
    progress = feed.progress();
    reader = feed.journal();
    foundAt = source.now();
    losses = new LossReporter(reader, progress, foundAt);
    lastTime = progress.startedAt;
    life = feed.life(progress.started);
    identify();
  }

  public JournalName name() {
    return name;
  }

  @Nullable Writer writer() {
    return writer;
  }

  boolean isRun() {
    return progress.run;
  }

  boolean isDead() {
    return life.dead;
  }

  /** Whether its end has been handed out, so that nothing more will be. */
  boolean hasEnded() {
    return ended;
  }

  /** Whether all that the journal held at the last read has been handed out. */
  boolean isDrained() {
    return drained && buffered.isEmpty();
  }

  /** Whether there is more to read at once. */
  boolean isBehind() {
    return !drained;
  }

  /** Whether this is a run whose command has ended, or that is itself dead. */
  public boolean isRunOver() {
    return progress.run && isDrained() && (progress.runWaitStatus != null || life.dead);
  }

  /** The time up to which every entry of this journal has been read. */
  long horizon() {
    return horizon;
  }

  /** Its job, and the targets that it has open. */
  public Stream<Key> activeKeys() {
    Stream<Key> job = Stream.ofNullable(writer).map(known -> Key.job(known.getJob()));
    return Stream.concat(job, progress.handles().values().stream().map(OpenTarget::key));
  }

  /** The targets it has open or closed last, if it has done anything since the last call. */
  List<Key> takeWritten() {
    if (lastTime == sampledAt) {
      return List.of();
    }
    sampledAt = lastTime;
    Stream<Key> open =
        progress.handles().values().stream().filter(OpenTarget::writing).map(OpenTarget::key);
    return Stream.concat(open, progress.closedLast().stream()).toList();
  }

  /**
   * Looks at the process if asked, and then at the journal: a dead writer's is thus complete.
   * Returns whether that had grown.
   */
  boolean read(long now, boolean probe) throws IOException {
    long before = reader.position();
    if (probe) {
      life.probe(now);
    }
    progress.forgetOldKeys();
    int window = memory.window(!isDrained());
    boolean known = progress.started != null;
    if (buffered.isEmpty() || reader.position() - buffered.getFirst().position() < window) {
      readMore(window);
    } else {
      drained = false;
    }
    if (!known && progress.started != null) {
      life = feed.life(progress.started);
      identify();
      life.probe(now);
      if (drained) {
        readMore(window);
      }
    }
    long latest = buffered.isEmpty() ? reader.notBefore() : buffered.getLast().order();
    horizon = Math.max(horizon, drained ? now : latest);
    return reader.position() != before;
  }

  /** Looks at the process, and at the journal only if it has ended. */
  void readIfDead(long now) throws IOException {
    life.probe(now);
    if (life.dead) {
      read(now, false);
    }
  }

  /** Its parent's word that it has ended. */
  Optional<ExitReport> exitReport() {
    return Optional.ofNullable(progress.started)
        .flatMap(
            s ->
                reapings.firstSince(
                    new Child(s.pidNamespace(), name.pid()), s.startTicks(), lastTime));
  }

  void skipExitReportWait() {
    reapNanos = 0;
  }

  /** When the next buffered entry happened, or the largest long if there is none. */
  long nextTime() {
    return nextTime;
  }

  /** Hands out the buffered entries up to a time, or until the round is full. */
  void translateUntil(long time, EventBatcher batches) {
    EntryTranslator translator =
        writer == null ? null : new EntryTranslator(writer, progress, batches);
    while (nextTime() <= time && !batches.isFull()) {
      BufferedEntry next = buffered.removeFirst();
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
   * Hands out losses, and the writer's end if it is due.
   *
   * @param run the writer of this one's run, to stand in if this one never said who it is
   */
  void observe(long now, @Nullable Writer run, EventBatcher batches) {
    boolean nameless = writer == null;
    if (ended || (nameless && !life.dead && now - foundAt < BIRTH_NANOS)) {
      return;
    }
    EntryTranslator translator =
        new EntryTranslator(
            writer != null ? writer : WriterIdentity.placeholder(name, run, source.node()),
            progress,
            batches);
    losses.report(now, isDrained(), translator);
    if (life.dead && isDrained() && !progress.run) {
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

  /** Hands out something that the agent saw for itself, under the writer's job. */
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
    if (!progress.branch) {
      addJobEvent(now, new RunEnd(status), batches);
    }
    ended = true;
  }

  /** Frees what Kafka has acknowledged: all that has been handed out. */
  void acknowledge(long now) throws IOException {
    if (ended) {
      progress.release();
      feed.delete();
    } else {
      feed.free(buffered.isEmpty() ? reader.position() : buffered.getFirst().position(), now);
    }
  }

  void close() throws IOException {
    feed.close();
  }

  /** A writer in a container goes by the pid that the host knows, if that could be found. */
  private void identify() {
    if (progress.started != null) {
      progress.hostPid = progress.hostPid == 0 ? life.pid() : progress.hostPid;
      writer = WriterIdentity.of(name, progress.started, progress.startedAt, source.node());
      writer.setPid(progress.hostPid == 0 ? writer.getPid() : progress.hostPid);
    }
  }

  private void readMore(int window) throws IOException {
    int torn = reader.torn();
    drained = reader.read(this::buffer, window);
    if (reader.torn() > torn) {
      progress.countUnusable(Entry.Limit.NONE);
    }
  }

  private void buffer(long position, long time, Entry entry) {
    long now = source.now();
    lastTime = time;
    if (entry instanceof Entry.Started started && progress.started == null) {
      progress.started = WriterIdentity.trimmed(started);
      progress.startedAt = time;
      reapings.add(
          new Child(started.pidNamespace(), name.pid()),
          new JournalStart(started.startTicks(), time, now));
    } else if (entry instanceof Entry.Exited exited) {
      progress.exitStatus = exited.status() & 0xff;
    } else if (entry instanceof Entry.ChildEnded child && progress.started != null) {
      reapings.add(
          new Child(progress.started.pidNamespace(), child.pid()),
          new ExitReport(child.waitStatus(), time, now));
    }
    boolean earlierBoot =
        progress.started != null && !progress.started.bootId().equals(source.node().bootId());
    // No journal can go back in time, and so keep the others waiting for it.
    long earliest =
        Math.max(buffered.isEmpty() ? horizon : buffered.getLast().order(), reader.notBefore());
    long order = Math.max(earliest, earlierBoot ? 0 : Math.min(time, now));
    buffered.add(new BufferedEntry(position, time, order, entry));
    nextTime = Math.min(nextTime, order);
  }

  private void observeEnd(long now, EntryTranslator translator) {
    Optional<ExitReport> reaping =
        exitReport()
            .filter(found -> progress.exitStatus == null || found.time() - lastTime < EXIT_NANOS);
    Integer status = life.waitStatus;
    if (status == null) {
      // An exit handler can still crash, so the parent's word counts above the writer's own.
      Integer exit = progress.exitStatus == null ? null : progress.exitStatus << 8;
      status = reaping.map(ExitReport::waitStatus).orElse(exit);
    }
    if (status != null || now - life.seenDeadAt >= reapNanos) {
      long unreaped = progress.exitStatus == null ? Math.max(lastTime, life.seenDeadAt) : lastTime;
      translator.observeEnd(reaping.map(ExitReport::time).orElse(unreaped), life.end(status));
      ended = true;
    }
  }

  private void observe(Key key, long now, Object body, EventBatcher batches) {
    if (writer != null) {
      new EntryTranslator(writer, progress, batches).observe(key, now, body);
    }
  }
}
