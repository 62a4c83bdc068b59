package dev.chunkwatch.agent.translate;

import static dev.chunkwatch.agent.translate.EntryValidator.size;

import dev.chunkwatch.agent.translate.JournalProgress.OpenTarget;
import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.CallLeave;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Excluded;
import dev.chunkwatch.avro.Expectation;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileVersion;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.GuardProtection;
import dev.chunkwatch.avro.GuardSkip;
import dev.chunkwatch.avro.NetcdfOpen;
import dev.chunkwatch.avro.Obstacle;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.OpenCount;
import dev.chunkwatch.avro.PathCount;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RankSeen;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Touch;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Unwatched;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShortVersions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns one writer's journal entries into events, each under the key that it is about. */
public final class EntryTranslator {
  /** The position of an event that is the agent's own observation. */
  public static final long OBSERVED = -1;

  /** A close this soon before a failure may be the failure's own clean-up. */
  private static final long CLEAN_UP_NANOS = 10_000_000_000L;

  private static final Pattern EXPECTATION = Pattern.compile("(.+)=([0-9]{1,18})");
  private static final Pattern PATH_COUNT = Pattern.compile("([0-9]{1,18}) (.+)");

  private final Writer writer;
  private final JournalProgress progress;
  private final EventBatcher batches;
  private long position;
  private long time;

  public EntryTranslator(Writer writer, JournalProgress progress, EventBatcher batches) {
    this.writer = writer;
    this.progress = progress;
    this.batches = batches;
  }

  /**
   * Adds an entry's events.
   *
   * @throws IllegalArgumentException if the entry is invalid or exceeds a limit
   */
  public void translate(long position, long time, Entry entry) {
    this.position = position;
    this.time = time;
    if (!translateTargetWork(entry)
        && !DatasetEntryTranslator.translate(entry, this::send)
        && !translatePaths(entry)) {
      translateProcessEvents(entry);
    }
  }

  /** Adds an event that the agent observed, which has no journal entry. */
  public void observe(Key key, long time, Object body) {
    this.position = OBSERVED;
    this.time = time;
    send(key, body);
  }

  void addJobEvent(long time, Object body) {
    observe(job(), time, body);
  }

  public void observeEnd(long time, WriterEnd end) {
    List<Key> keys = new ArrayList<>(openKeys().toList());
    boolean failed = end.getExitStatus() != null && end.getExitStatus() != 0;
    if (failed && time - progress.lastCloseAt < CLEAN_UP_NANOS) {
      keys.addAll(progress.recentlyClosed());
    }
    keys.add(job());
    keys.stream().distinct().forEach(key -> observe(key, time, end));
  }

  /**
   * Reports a loss to the job and to all its known targets, since even a closed one may have lost
   * events.
   */
  void observeDrop(long time, Drop drop) {
    Stream.concat(openKeys(), progress.lastSent().keySet().stream())
        .filter(key -> key.kind() == Key.Kind.TARGET)
        .distinct()
        .forEach(key -> observe(key, time, drop));
    observe(job(), time, drop);
  }

  /** Translates work on an open target. Returns false for any other entry. */
  private boolean translateTargetWork(Entry entry) {
    if (entry instanceof Entry.Wrote e) {
      Integer digest = e.digested() ? e.digest() : null;
      send(e.handle(), new RangeWrite(size(e.offset()), size(e.length()), digest, e.unflushed()));
    } else if (entry instanceof Entry.DataWritten e) {
      send(e.handle(), new DataWrite(size(e.bytes())));
    } else if (entry instanceof Entry.ChunkWritten e) {
      Integer digest = e.digested() ? e.digest() : null;
      send(
          e.handle(),
          new ChunkWrite(
              EntryValidator.key(e.key()),
              size(e.length()),
              digest,
              e.inPlace(),
              ShortVersions.of(e.basedOn()),
              ShortVersions.of(e.replaced()),
              ShortVersions.of(e.produced()),
              e.basisDigested() ? e.basisDigest() : null));
    } else if (entry instanceof Entry.ChunkOpened e) {
      send(e.handle(), new ChunkOpen(EntryValidator.key(e.key())));
    } else if (entry instanceof Entry.ChunkRemoved e) {
      send(
          e.handle(),
          new ChunkRemove(
              EntryValidator.key(e.key()),
              ShortVersions.of(e.basedOn()),
              ShortVersions.of(e.replaced())));
    } else if (entry instanceof Entry.Flushed e) {
      send(e.handle(), new Flush(size(e.remaining())));
    } else if (entry instanceof Entry.GuardSkipped e) {
      send(e.handle(), new GuardSkip(Obstacle.valueOf(e.obstacle().name()), e.dataset()));
    } else if (entry instanceof Entry.Protected e) {
      Protection protection = Protection.valueOf(e.protection().name());
      progress.update(e.handle(), handle -> handle.with(protection));
      send(e.handle(), new GuardProtection(protection));
    } else if (entry instanceof Entry.NetcdfOpened e) {
      progress.update(e.handle(), OpenTarget::asNetcdf);
      send(e.handle(), new NetcdfOpen());
    } else if (entry instanceof Entry.SwmrStarted e) {
      send(e.handle(), new SwmrStart());
    } else if (entry instanceof Entry.Resized e) {
      send(e.handle(), new Resize(size(e.length())));
    } else if (entry instanceof Entry.VersionSeen e) {
      send(e.handle(), new FileVersion(e.version(), e.found()));
    } else if (entry instanceof Entry.CallEntered e) {
      send(e.handle(), new CallEnter(e.call(), e.closing()));
    } else if (entry instanceof Entry.CallLeft e) {
      send(e.handle(), new CallLeave());
    } else if (entry instanceof Entry.DecodeFailed e) {
      OpenTarget handle = progress.handle(e.handle());
      // In HDF5 the key is a dataset's name. It is never used as a path, so it needs no check.
      boolean inStore = handle != null && handle.format() == Entry.Format.ZARR;
      String key = inStore ? EntryValidator.key(e.key()) : e.key();
      send(
          e.handle(),
          new DecodeFailure(key, e.codec(), e.detail(), e.version(), e.length(), e.readAt()));
    } else if (entry instanceof Entry.WriteFailed e) {
      OpenTarget handle = progress.handle(e.handle());
      Long free = e.freeBytes() < 0 ? null : e.freeBytes();
      send(
          handle == null ? job() : handle.key(),
          new WriteFailure(
              e.call(), e.error(), e.path(), e.mount(), e.fileSystem(), e.shared(), free));
    } else {
      return false;
    }
    return true;
  }

  /**
   * Translates opens, closes, renames and other entries that name a path. Returns false for any
   * other entry.
   */
  private boolean translatePaths(Entry entry) {
    if (entry instanceof Entry.Opened e) {
      // Close first: if this entry is rejected, later ones must not go to the handle's old target.
      progress.close(e.handle());
      Access access = Access.valueOf(e.access().name());
      Key key = target(e.shared(), e.path());
      open(
          e.handle(),
          new OpenTarget(key, e.format(), access != Access.READ, e.collective()),
          access);
    } else if (entry instanceof Entry.Closed e) {
      close(e);
    } else if (entry instanceof Entry.Renamed e) {
      rename(target(e.shared(), e.from()), target(e.shared(), e.to()), family(e.format()));
    } else if (entry instanceof Entry.Moved e) {
      rename(target(e.fromShared(), e.from()), target(e.toShared(), e.to()), family(e.format()));
    } else if (entry instanceof Entry.Removed e) {
      Key key = target(e.shared(), e.path());
      progress.handlesOf(key).forEach(progress::close);
      send(key, new Remove());
    } else if (entry instanceof Entry.DataNoted e) {
      DataAction action = DataAction.valueOf(e.action().name());
      send(
          target(e.shared(), e.path()),
          new DataNote(action, EntryValidator.key(e.array()), size(e.bytes()), size(e.age())));
    } else if (entry instanceof Entry.Restored e) {
      Instant committedAt = Instant.ofEpochMilli(size(e.commitMillis()));
      send(target(e.shared(), e.path()), new Restore(committedAt, size(e.displacedBytes())));
    } else if (entry instanceof Entry.Emptied e) {
      Key key = target(e.shared(), e.path());
      send(key, new Truncate());
      send(job(), new Touch(key.toString(), true));
    } else {
      return false;
    }
    return true;
  }

  private void translateProcessEvents(Entry entry) {
    if (entry instanceof Entry.Started) {
      send(job(), new WriterStart());
    } else if (entry instanceof Entry.RunStarted e) {
      startRun(e);
    } else if (entry instanceof Entry.RankSeen e) {
      send(job(), new RankSeen(e.launch(), e.rank(), e.ranks(), e.watched()));
    } else if (entry instanceof Entry.Unwatched e) {
      send(job(), new Unwatched(e.cause(), e.advice()));
    } else if (entry instanceof Entry.Excluded e) {
      send(job(), new Excluded(e.folder(), e.pattern()));
    } else if (entry instanceof Entry.RunEnded e) {
      progress.runWaitStatus = e.waitStatus();
    } else if (entry instanceof Entry.OpensCounted e) {
      List<PathCount> busiest =
          lines(e.busiest(), PATH_COUNT, (n, path) -> new PathCount(path, Long.valueOf(n)));
      OpenCount count = new OpenCount(e.mount(), size(e.count()), size(e.nanos()), busiest);
      send(Key.mount(writer.getUser(), e.mount()), count);
      send(job(), count);
    }
  }

  private void startRun(Entry.RunStarted started) {
    progress.isRun = true;
    progress.isContinuation = started.branch();
    if (!started.branch()) {
      Long deadline = started.deadlineMillis() > 0 ? started.deadlineMillis() : null;
      List<Expectation> expected =
          lines(started.expect(), EXPECTATION, (glob, n) -> new Expectation(glob, Long.valueOf(n)));
      send(job(), new RunStart(deadline, expected, WriterIdentity.tasks(progress.started)));
    }
  }

  private void open(int number, OpenTarget handle, Access access) {
    if (handle.writing()) {
      progress.forgetClosed();
    }
    progress.open(number, handle);
    String mount = handle.writing() ? MountPoints.of(handle.key().path()) : null;
    send(handle.key(), new Open(family(handle.format()), access, handle.collective(), mount));
    send(job(), new Touch(handle.key().toString(), handle.writing()));
  }

  private void close(Entry.Closed closed) {
    OpenTarget handle = progress.close(closed.handle());
    if (handle == null || !handle.writing()) {
      return;
    }
    send(handle.key(), new Close(closed.finished()));
    if (time - progress.lastCloseAt > CLEAN_UP_NANOS) {
      progress.forgetClosed();
    }
    progress.addClosed(handle.key());
    progress.lastCloseAt = time;
  }

  private void rename(Key from, Key to, Family family) {
    if (from.equals(to)) {
      return;
    }
    progress.handlesOf(to).forEach(progress::close);
    send(from, new RenameTo(to.toString()));
    send(to, new RenameFrom(from.toString(), family));
    send(job(), new Touch(to.toString(), true));
    for (int number : progress.handlesOf(from)) {
      OpenTarget was = Objects.requireNonNull(progress.handle(number));
      open(number, was.at(to), was.writing() ? Access.UPDATE : Access.READ);
      if (was.netcdf()) {
        send(to, new NetcdfOpen());
      }
      if (was.protection() != null) {
        send(to, new GuardProtection(was.protection()));
      }
    }
  }

  /** Ignores an unknown handle. That happens only after a loss, which is reported separately. */
  private void send(int number, Object body) {
    OpenTarget handle = progress.handle(number);
    if (handle != null) {
      send(handle.key(), body);
    }
  }

  private void send(Key key, Object body) {
    long previous =
        position == OBSERVED
            ? progress.lastSent().getOrDefault(key, -1L)
            : progress.noteSent(key, position);
    batches.add(key, writer, previous, new Event(position, time, body));
  }

  private Key job() {
    return Key.job(JobId.text(writer));
  }

  private Stream<Key> openKeys() {
    return progress.handles().values().stream().map(OpenTarget::key);
  }

  private Key target(boolean shared, String path) {
    return Key.target(shared ? null : writer.getHost(), EntryValidator.path(path));
  }

  private static Family family(Entry.Format format) {
    return Family.valueOf(format.name());
  }

  private static <T> List<T> lines(String text, Pattern form, BiFunction<String, String, T> make) {
    return text.lines()
        .map(form::matcher)
        .filter(Matcher::matches)
        .map(line -> make.apply(line.group(1), line.group(2)))
        .toList();
  }
}
