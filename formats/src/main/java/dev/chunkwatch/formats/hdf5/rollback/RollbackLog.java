package dev.chunkwatch.formats.hdf5.rollback;

import static dev.chunkwatch.formats.hdf5.rollback.UnusableLogException.requireMatch;
import static dev.chunkwatch.formats.hdf5.rollback.UnusableLogException.requireSound;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A rollback log that is complete and matches its file. It holds the bytes that the writer has
 * overwritten since the last commit and, once a restore has begun, those that the restore
 * displaces. The guard's {@code log_reader.c} applies the same rules.
 */
public final class RollbackLog {
  private final ByteSource file;
  private final ByteSource log;
  private final LogHeader header;
  private final Overlay committed;

  /** The writes that no later one overlaps, by offset. */
  private final NavigableMap<Long, LogRecord> lastWrites = new TreeMap<>();

  private long shortestLength;

  private RollbackLog(ByteSource file, ByteSource log, LogHeader header) {
    this.file = file;
    this.log = log;
    this.header = header;
    committed = new Overlay(file, log, header.commitLength());
    shortestLength = header.commitLength();
  }

  /** With {@code restored}, the file must be just as a finished restore left it. */
  static RollbackLog read(ByteSource file, ByteSource log, LogHeader header, boolean restored)
      throws IOException, UnusableLogException {
    RollbackLog result = new RollbackLog(file, log, header);
    result.load();
    result.requireMatchingFile(restored);
    return result;
  }

  public Instant commitTime() {
    return header.commitTime();
  }

  /** Whether the guard saw no commits, so that the file may hold much good data beyond this one. */
  public boolean isOnRequest() {
    return header.onRequest();
  }

  /** Whether a restore has begun to change the file. */
  public boolean isRestoring() {
    return header.restoring();
  }

  /** The file at the commit. Its superblock may say that it is open, unless it was restored. */
  public ByteSource committed() {
    return committed;
  }

  /** The file as its writer left it. Empty if the bytes that a restore displaced are damaged. */
  public Optional<ByteSource> asLeft() throws IOException {
    if (!header.restoring()) {
      return Optional.of(file);
    }
    Overlay left = new Overlay(file, log, header.leftLength());
    try {
      for (long at = header.end(); at < header.displacedEnd(); ) {
        LogRecord record = LogRecord.read(log, at, header.displacedEnd());
        requireSound(record.isSaved() && record.end() <= header.leftLength());
        left.add(record);
        at = record.next();
      }
      requireSound(header.displacedEnd() > header.end() && left.isSavedFrom(header.commitLength()));
      return Optional.of(left);
    } catch (UnusableLogException e) {
      return Optional.empty();
    }
  }

  private void load() throws IOException, UnusableLogException {
    for (long at = LogHeader.BYTES; at < header.end(); ) {
      LogRecord record = LogRecord.read(log, at, header.end());
      requireSound(record.end() <= header.commitLength());
      if (record.isSaved()) {
        committed.add(record);
      }
      if (record.isCut()) {
        shortestLength = Math.min(shortestLength, record.offset());
      }
      addLastWrite(record);
      at = record.next();
    }
  }

  private void addLastWrite(LogRecord record) throws IOException {
    Map.Entry<Long, LogRecord> before = lastWrites.lowerEntry(record.offset());
    boolean overlaps = before != null && before.getValue().end() > record.offset();
    lastWrites.subMap(overlaps ? before.getKey() : record.offset(), record.end()).clear();
    lastWrites.put(record.offset(), record);
    Overlay.requireRoomFor(lastWrites.size());
  }

  private void requireMatchingFile(boolean restored) throws IOException, UnusableLogException {
    // A restore sets the length first. From then on, the writer's last bytes may be gone.
    if (header.restoring() && file.size() == header.commitLength() + RestoredMark.BYTES) {
      ByteSource closed = new ClosedView(committed, committedSuperblock());
      requireMatch(header.sample(closed) == header.restoredSample());
      requireMatch(!restored || committed.fileAgreesWith(closed));
      return;
    }
    requireMatch(!restored && file.size() >= shortestLength && committed.isSavedFrom(file.size()));
    requireMatch(header.sample(committed) == header.commitSample());
    committedSuperblock();
    for (LogRecord write : lastWrites.values()) {
      requireMatch(write.isIn(file, write.bytesAt() > header.lastWrite()));
    }
  }

  private Superblock committedSuperblock() throws IOException, UnusableLogException {
    try {
      Superblock superblock = Superblock.read(committed);
      requireMatch(
          superblock.base() == header.superblockAt()
              && superblock.recordedEnd() == header.commitLength());
      return superblock;
    } catch (Defect e) {
      throw new UnusableLogException("does not lead to a sound superblock");
    }
  }
}
