package dev.chunkwatch.producer;

import dev.chunkwatch.journal.Entry;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Tells Chunkwatch what this process writes. It only reports: the job does its own writing.
 *
 * <pre>{@code
 * try (FileWatch watch = Chunkwatch.open(path, Mode.CREATE);
 *     MyWriter writer = new MyWriter(path)) {
 *   writer.write(offset, bytes.duplicate());
 *   watch.chunkWritten(offset, bytes);
 * }
 * }</pre>
 *
 * <p>{@link WatchedStore} does this for zarr-java, and {@link WatchedHdfFile} for jHDF.
 */
public final class Chunkwatch {
  private Chunkwatch() {}

  /** What happens to the file's earlier contents. */
  public enum Mode {
    /** The file is new, or is overwritten from the start. */
    CREATE,
    /** The file is added to or changed. */
    UPDATE
  }

  /** Begins to watch an HDF5 or NetCDF file. Call it before the library opens the file. */
  public static FileWatch open(Path file, Mode mode) {
    return new FileWatch(ProcessJournal.ofThisProcess(), file, mode, Entry.Format.UNKNOWN);
  }

  /** Begins to watch the Zarr store whose top folder is {@code root}. */
  public static StoreWatch openStore(Path root) {
    return new StoreWatch(ProcessJournal.ofThisProcess(), root);
  }

  /** A watched file or store has been moved, as from a temporary name to its final one. */
  public static void renamed(Path from, Path to) {
    ProcessJournal journal = ProcessJournal.ofThisProcess();
    journal.write(
        () -> {
          TargetLocation old = journal.locate(from);
          var format = Files.isDirectory(to) ? Entry.Format.ZARR : Entry.Format.UNKNOWN;
          return new Entry.Renamed(format, old.shared(), old.text(), journal.locate(to).text());
        });
  }

  /** A watched file or store has been deleted on purpose. */
  public static void removed(Path target) {
    ProcessJournal journal = ProcessJournal.ofThisProcess();
    journal.write(
        () -> {
          TargetLocation location = journal.locate(target);
          return new Entry.Removed(location.shared(), location.text());
        });
  }
}
