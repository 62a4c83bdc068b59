package dev.chunkwatch.agent.spool;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.chunkwatch.agent.translate.EntryValidator;
import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.JournalProgress.OpenTarget;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.UnusableEntryException;
import dev.chunkwatch.agent.translate.WriterIdentity;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.Key;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a journal's {@link JournalProgress} beside it, so that a later agent can go on when the
 * early segments are gone. The file ends with a CRC32C, and what it holds is vetted as entries are.
 */
final class ProgressFile {
  private static final int VERSION = 2;

  /** More than any table of a {@link JournalProgress} holds. */
  private static final int MAX_ROWS = 1 << 16;

  private final Spool spool;
  private final Path file;
  private final Path draft;

  ProgressFile(Spool spool, JournalName journal) {
    this.spool = spool;
    file = spool.folder().resolve(journal + ".shipped");
    draft = spool.folder().resolve(journal + ".shipped.new");
  }

  /** What was saved, or else a fresh start, which is a loss if the first segments are gone. */
  JournalProgress load(int oldestSegment, MemoryBudget memory) {
    JournalProgress progress = new JournalProgress(memory);
    if (!spool.isAgentsFile(file) || !tryToRead(progress, oldestSegment)) {
      progress.release();
      progress = new JournalProgress(memory);
    }
    if (JournalReader.segmentOf(progress.position) < oldestSegment) {
      progress.countUnusable(Entry.Limit.NONE);
    }
    return progress;
  }

  void save(JournalProgress progress) throws IOException {
    try {
      Spool.discard(draft);
      var bytes = new BufferedOutputStream(Channels.newOutputStream(Spool.create(draft)));
      var checked = new CheckedOutputStream(bytes, new CRC32C());
      try (var out = new DataOutputStream(checked)) {
        write(progress, out);
        out.writeInt((int) checked.getChecksum().getValue());
      }
      if (Files.isDirectory(file, NOFOLLOW_LINKS)) {
        Spool.discard(file);
      }
      Files.move(draft, file, ATOMIC_MOVE);
    } finally {
      Spool.discard(draft);
    }
  }

  void delete() throws IOException {
    Spool.discard(file);
    Spool.discard(draft);
  }

  private boolean tryToRead(JournalProgress progress, int oldestSegment) {
    try (var checked =
        new CheckedInputStream(
            new BufferedInputStream(Files.newInputStream(file, NOFOLLOW_LINKS)), new CRC32C())) {
      DataInput in = new DataInputStream(checked);
      read(progress, in);
      return (int) checked.getChecksum().getValue() == in.readInt()
          && JournalReader.isPlausible(progress.position, oldestSegment);
    } catch (IOException | IllegalArgumentException e) {
      return false;
    }
  }

  private static void write(JournalProgress progress, DataOutput out) throws IOException {
    out.writeInt(VERSION);
    out.writeLong(progress.position);
    out.writeLong(progress.startedAt);
    out.writeInt(progress.hostPid);
    out.writeLong(progress.lastCloseAt);
    out.writeLong(progress.unusable);
    out.writeUTF(progress.exceededLimit.name());
    out.writeBoolean(progress.run);
    out.writeBoolean(progress.branch);
    writeStatus(progress.exitStatus, out);
    writeStatus(progress.runWaitStatus, out);
    writeStarted(progress.started, out);
    out.writeInt(progress.handles().size());
    for (var handle : progress.handles().entrySet()) {
      out.writeInt(handle.getKey());
      out.writeUTF(handle.getValue().key().toString());
      out.writeUTF(handle.getValue().format().name());
      out.writeBoolean(handle.getValue().writing());
      out.writeBoolean(handle.getValue().collective());
    }
    out.writeInt(progress.recentlyClosed().size());
    for (Key key : progress.recentlyClosed()) {
      out.writeUTF(key.toString());
    }
    out.writeInt(progress.lastSent().size());
    for (var previous : progress.lastSent().entrySet()) {
      out.writeUTF(previous.getKey().toString());
      out.writeLong(previous.getValue());
    }
  }

  private static void read(JournalProgress progress, DataInput in) throws IOException {
    UnusableEntryException.unless(in.readInt() == VERSION);
    progress.position = in.readLong();
    progress.startedAt = in.readLong();
    progress.hostPid = in.readInt();
    progress.lastCloseAt = in.readLong();
    progress.unusable = Math.min(Integer.MAX_VALUE, EntryValidator.size(in.readLong()));
    progress.exceededLimit = Entry.Limit.valueOf(in.readUTF());
    progress.run = in.readBoolean();
    progress.branch = in.readBoolean();
    progress.exitStatus = readStatus(in);
    progress.runWaitStatus = readStatus(in);
    progress.started = readStarted(in);
    for (int rows = readRows(in); rows > 0; rows--) {
      progress.open(
          in.readInt(),
          new OpenTarget(
              target(Key.parse(in.readUTF())),
              Entry.Format.valueOf(in.readUTF()),
              in.readBoolean(),
              in.readBoolean()));
    }
    for (int rows = readRows(in); rows > 0; rows--) {
      progress.addClosed(target(Key.parse(in.readUTF())));
    }
    for (int rows = readRows(in); rows > 0; rows--) {
      Key key = Key.parse(in.readUTF());
      long position = in.readLong();
      // The monitor would wait for an event that is yet to be written.
      UnusableEntryException.unless(position < progress.position);
      progress.noteSent(key.kind() == Key.Kind.TARGET ? target(key) : key, position);
    }
  }

  private static void writeStarted(Entry.@Nullable Started started, DataOutput out)
      throws IOException {
    out.writeBoolean(started != null);
    if (started != null) {
      out.writeInt(started.pid());
      out.writeLong(started.startTicks());
      out.writeLong(started.wallNanos());
      out.writeLong(started.pidNamespace());
      for (String text :
          List.of(started.host(), started.bootId(), started.program(), started.environment())) {
        out.writeUTF(text);
      }
    }
  }

  private static Entry.@Nullable Started readStarted(DataInput in) throws IOException {
    if (!in.readBoolean()) {
      return null;
    }
    return WriterIdentity.trimmed(
        new Entry.Started(
            in.readInt(),
            in.readLong(),
            in.readLong(),
            in.readLong(),
            in.readUTF(),
            in.readUTF(),
            in.readUTF(),
            in.readUTF()));
  }

  private static void writeStatus(@Nullable Integer status, DataOutput out) throws IOException {
    out.writeBoolean(status != null);
    if (status != null) {
      out.writeInt(status);
    }
  }

  private static @Nullable Integer readStatus(DataInput in) throws IOException {
    return in.readBoolean() ? in.readInt() : null;
  }

  private static int readRows(DataInput in) throws IOException {
    int rows = in.readInt();
    UnusableEntryException.unless(rows >= 0 && rows <= MAX_ROWS);
    return rows;
  }

  private static Key target(Key key) {
    UnusableEntryException.unless(key.kind() == Key.Kind.TARGET);
    EntryValidator.path(key.path());
    return key;
  }
}
