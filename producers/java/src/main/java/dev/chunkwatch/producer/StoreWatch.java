package dev.chunkwatch.producer;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.FileVersions;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * One Zarr store in a folder. A key is the path of a chunk or a metadata document below that
 * folder, such as {@code temperature/c/0/1}. Report every write and removal, or none.
 */
public final class StoreWatch implements AutoCloseable {
  private final ProcessJournal journal;
  private final Path root;
  private final TargetHandle writing;
  private final TargetHandle reading;

  /** A partial update reads its chunk and then writes it, on one thread. */
  @SuppressWarnings("ThreadLocalUsage") // Each store has its own keys.
  private final ThreadLocal<Step> step = new ThreadLocal<>();

  /** What a thread last did with a key. */
  private record Step(String key, long basedOn, long readAt, long replaced, boolean inPlace) {
    static final Step NONE = new Step("", Entry.NO_VERSION, 0, Entry.NO_VERSION, false);
  }

  StoreWatch(ProcessJournal journal, Path root) {
    this.journal = journal;
    this.root = root;
    boolean isNew = Boolean.TRUE.equals(ProcessJournal.attempt(() -> Files.notExists(root)));
    var access = isNew ? Entry.Access.CREATE : Entry.Access.UPDATE;
    this.writing = new TargetHandle(journal, root, Entry.Format.ZARR, access);
    this.reading = new TargetHandle(journal, root, Entry.Format.ZARR, Entry.Access.READ);
  }

  /**
   * This thread is about to read a chunk. If it next writes that chunk, and someone else has in
   * between, an update is lost and raises {@code write-conflict}.
   */
  public void chunkReading(String key) {
    journal.write(
        () -> {
          step.set(new Step(key, version(key), System.nanoTime(), Entry.NO_VERSION, false));
          return null;
        });
  }

  /** This thread has read the chunk of its last {@link #chunkReading}. */
  public void chunkRead(String key) {
    journal.write(
        () -> {
          Step begun = stepOn(key);
          // It changed during the read. Forget the version, since a guess could raise a false
          // alarm.
          if (begun.basedOn() != version(key)) {
            step.set(new Step(key, Entry.NO_VERSION, begun.readAt(), Entry.NO_VERSION, false));
          }
          return null;
        });
  }

  /**
   * This thread is about to write or remove a chunk.
   *
   * @param inPlace whether readers can see it half written, as opposed to a rename or a removal
   */
  public void chunkChanging(String key, boolean inPlace) {
    writing.write(
        (handle, location) -> {
          step.set(new Step(key, stepOn(key).basedOn(), 0, version(key), inPlace));
          return inPlace ? new Entry.ChunkOpened(handle, key) : null;
        });
  }

  /**
   * The key's file now holds the bytes between the buffer's position and its limit. Their digest is
   * taken, and the buffer is neither changed nor kept.
   */
  public void chunkWritten(String key, ByteBuffer bytes) {
    writing.write(
        (handle, location) -> {
          long produced = version(key);
          Step last = endStep(key);
          return new Entry.ChunkWritten(
              handle,
              key,
              bytes.remaining(),
              TargetHandle.digest(bytes),
              true,
              last.inPlace(),
              last.basedOn(),
              last.replaced(),
              produced,
              0,
              false);
        });
  }

  /** The key's file was deleted; with a trailing slash, a whole folder was. */
  public void chunkRemoved(String key) {
    writing.write(
        (handle, location) -> {
          Step last = endStep(key);
          return last.replaced() == Entry.ABSENT
              ? null
              : new Entry.ChunkRemoved(handle, key, last.basedOn(), last.replaced());
        });
  }

  /**
   * Reports that a write threw this exception. A full disk, a quota or a failing device raises
   * {@code write-failed}.
   */
  public void writeFailed(String key, Throwable failure) {
    writing.failed("write", key, failure);
  }

  /** The bytes that were read for a chunk did not decode, which raises {@code decode-failed}. */
  public void decodeFailed(String key, String codec, long length, Throwable failure) {
    reading.write(
        (handle, location) -> {
          Step read = stepOn(key);
          return new Entry.DecodeFailed(
              handle, key, codec, failure.toString(), read.basedOn(), length, read.readAt());
        });
  }

  /** This process is done with the store. Later calls do nothing. */
  @Override
  public void close() {
    writing.close(true);
    reading.close(true);
  }

  private long version(String key) {
    return FileVersions.of(root.resolve(key));
  }

  private Step stepOn(String key) {
    Step last = step.get();
    return last != null && last.key().equals(key) ? last : Step.NONE;
  }

  private Step endStep(String key) {
    Step last = stepOn(key);
    step.remove();
    return last;
  }
}
