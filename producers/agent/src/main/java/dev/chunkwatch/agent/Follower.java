package dev.chunkwatch.agent;

import dev.chunkwatch.agent.Progress.Handle;
import dev.chunkwatch.agent.Reapings.Child;
import dev.chunkwatch.agent.Reapings.Reaping;
import dev.chunkwatch.avro.CallSample;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one writer from its journal's first entry until Kafka has acknowledged its end. */
final class Follower {
  private static final int MOST_BUFFERED = 4096;
  private static final long SAVE_NANOS = 5_000_000_000L;

  /** How long a parent gets to say how its child ended. */
  private static final long REAP_NANOS = 120_000_000;

  /** A journal that has no first entry after this long has found no room. */
  private static final long BIRTH_NANOS = 2_000_000_000L;

  private final JournalName name;
  private final Node node;
  private final Reapings reapings;
  private final Path progressFile;
  private final Progress progress;
  private final JournalReader reader;
  private final long foundAt;
  private final Deque<Buffered> buffered = new ArrayDeque<>();
  private Life life;
  private @Nullable Writer writer;
  private long lastTime;
  private long horizon;
  private boolean drained;
  private boolean ended;
  private long refused;
  private long lossReported;
  private long savedAt;
  private long sampledAt;
  private @Nullable CallSample callReported;

  /** An entry that is read but not yet translated. {@code order} is its time, made trustworthy. */
  private record Buffered(long position, long time, long order, Entry entry) {}

  Follower(Spool spool, JournalName name, int oldestSegment, Node node, Reapings reapings, long now)
      throws IOException {
    this.name = name;
    this.node = node;
    this.reapings = reapings;
    progressFile = spool.folder().resolve(name + Progress.SUFFIX);
    progress = Progress.load(progressFile);
    reader = new JournalReader(spool, name, oldestSegment, progress.position);
    foundAt = now;
    savedAt = now;
    lastTime = progress.startedAt;
    life = new Life(name.pid(), progress.started, node);
    if (progress.started != null) {
      writer = Identity.of(name, progress.started, progress.startedAt, node);
    }
  }

  JournalName name() {
    return name;
  }

  @Nullable Writer writer() {
    return writer;
  }

  boolean isRun() {
    return progress.run;
  }

  boolean isDead() {
    return life.dead();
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
  boolean isRunOver() {
    return progress.run && isDrained() && (progress.runWaitStatus != null || life.dead());
  }

  /** The time up to which every entry of this journal has been read. */
  long horizon() {
    return horizon;
  }

  /** The targets it has open or closed last, if it has done anything since the last call. */
  List<Key> takeWritten() {
    if (lastTime == sampledAt) {
      return List.of();
    }
    sampledAt = lastTime;
    Stream<Key> open =
        progress.handles.values().stream()
            .filter(handle -> handle.opened().access() != Entry.Access.READ)
            .map(Handle::key);
    return Stream.concat(open, progress.closedLast.stream()).toList();
  }

  /** Looks at the process if asked, and then at the journal: a dead writer's is thus complete. */
  void read(long now, boolean probe) throws IOException {
    if (probe) {
      life.probe(now);
    }
    if (buffered.size() >= MOST_BUFFERED) {
      drained = false;
      horizon = buffered.getLast().order();
      return;
    }
    boolean known = progress.started != null;
    drained = reader.read(this::buffer);
    if (!known && progress.started != null) {
      life = new Life(name.pid(), progress.started, node);
      life.probe(now);
      drained = reader.read(this::buffer);
    }
    horizon = drained || buffered.isEmpty() ? now : buffered.getLast().order();
  }

  /** When the next buffered entry happened, or the largest long if there is none. */
  long nextTime() {
    return buffered.isEmpty() ? Long.MAX_VALUE : buffered.getFirst().order();
  }

  /** Hands out the buffered entries up to a time. */
  void translateUntil(long time, Batches batches) {
    Translator translator = writer == null ? null : new Translator(writer, progress, batches);
    while (nextTime() <= time) {
      Buffered next = buffered.removeFirst();
      try {
        if (translator != null) {
          translator.translate(next.position(), next.time(), next.entry());
        }
      } catch (IllegalArgumentException e) {
        refused++;
      }
    }
  }

  /**
   * Hands out losses, and the writer's end if it is due.
   *
   * @param run the writer of this one's run, to stand in if this one never said who it is
   */
  void observe(long now, @Nullable Writer run, Batches batches) {
    boolean nameless = writer == null;
    if (ended || (nameless && !life.dead() && now - foundAt < BIRTH_NANOS)) {
      return;
    }
    Translator translator =
        new Translator(
            writer != null ? writer : Identity.standIn(name, run, node), progress, batches);
    long loss = Math.max(nameless ? 1 : 0, reader.dropped() + reader.torn() + refused);
    if (loss > lossReported && isDrained()) {
      lossReported = loss;
      translator.observeDrop(now, new Drop(loss, causeOfLoss()));
    }
    if (life.dead() && isDrained() && !progress.run) {
      observeEnd(now, translator);
    }
  }

  /** Tells collectively opened files what this rank is doing, if that has changed. */
  void sampleCall(long now, Batches batches) {
    CallSample call = new CallSample(reader.lastCall().name(), reader.lastCall().inside());
    List<Handle> collective =
        progress.handles.values().stream().filter(h -> h.opened().collective()).toList();
    if (collective.isEmpty() || call.getCall().isEmpty() || call.equals(callReported)) {
      return;
    }
    callReported = call;
    collective.forEach(handle -> observe(handle.key(), now, call, batches));
  }

  /** Hands out something that the agent saw for itself, under the writer's job. */
  void tellJob(long now, Object body, Batches batches) {
    if (writer != null) {
      observe(Key.job(writer.getJob()), now, body, batches);
    }
  }

  void endRun(long now, Batches batches) {
    Integer status = progress.runWaitStatus;
    if (status != null) {
      status = (status & 0x7f) == 0 ? status >> 8 & 0xff : 128 + (status & 0x7f);
    }
    tellJob(now, new RunEnd(status), batches);
    ended = true;
  }

  /** Frees what Kafka has acknowledged: all that has been handed out. */
  void acknowledge(long now) throws IOException {
    if (ended) {
      reader.delete();
      Files.deleteIfExists(progressFile);
      return;
    }
    long position = buffered.isEmpty() ? reader.position() : buffered.getFirst().position();
    boolean due = position != progress.position && now - savedAt > SAVE_NANOS;
    if (due || reader.hasSegmentsBefore(position)) {
      progress.position = position;
      savedAt = now;
      try {
        progress.save(progressFile);
      } finally {
        // In a full spool the writer needs the room more than a later agent needs the file.
        reader.deleteSegmentsBefore(position);
      }
    }
  }

  void close() throws IOException {
    reader.close();
  }

  private void buffer(long position, long time, Entry entry) {
    long now = System.nanoTime();
    lastTime = time;
    if (entry instanceof Entry.Started started && progress.started == null) {
      progress.started = started;
      progress.startedAt = time;
      writer = Identity.of(name, started, time, node);
    } else if (entry instanceof Entry.Exited exited) {
      progress.exitStatus = exited.status() & 0xff;
    } else if (entry instanceof Entry.ChildEnded child && progress.started != null) {
      reapings.add(
          new Child(progress.started.pidNamespace(), child.pid()),
          new Reaping(child.waitStatus(), time, now));
    }
    boolean earlierBoot = writer != null && !writer.getBootId().equals(node.bootId());
    buffered.add(new Buffered(position, time, earlierBoot ? 0 : Math.min(time, now), entry));
  }

  private void observeEnd(long now, Translator translator) {
    long namespace = progress.started == null ? 0 : progress.started.pidNamespace();
    Optional<Reaping> reaping = reapings.firstSince(new Child(namespace, name.pid()), lastTime);
    Integer status = life.waitStatus();
    if (status == null) {
      // An exit handler can still crash, so the parent's word counts above the writer's own.
      Integer exit = progress.exitStatus == null ? null : progress.exitStatus << 8;
      status = reaping.map(Reaping::waitStatus).orElse(exit);
    }
    if (status != null || now - life.seenDeadAt() >= REAP_NANOS) {
      long unreaped =
          progress.exitStatus == null ? Math.max(lastTime, life.seenDeadAt()) : lastTime;
      translator.observeEnd(reaping.map(Reaping::time).orElse(unreaped), life.end(status));
      ended = true;
    }
  }

  private void observe(Key key, long now, Object body, Batches batches) {
    if (writer != null) {
      new Translator(writer, progress, batches).observe(key, now, body);
    }
  }

  private String causeOfLoss() {
    if (reader.torn() + refused > 0) {
      return "a journal was unreadable";
    }
    return writer == null
        ? "the spool had no room for a journal"
        : "the spool was full, or its agent too far behind";
  }
}
