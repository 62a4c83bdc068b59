package dev.chunkwatch.producer;

import dev.chunkwatch.journal.Entry;
import io.jhdf.HdfFile;
import io.jhdf.WritableHdfFile;
import io.jhdf.api.WritableGroup;
import java.nio.file.Path;

/**
 * A watched HDF5 file that jHDF writes. jHDF keeps everything in memory until the file is closed,
 * so a process that ends before then leaves an empty file.
 *
 * <pre>{@code
 * try (WatchedHdfFile file = WatchedHdfFile.write(Path.of("run.h5"))) {
 *   file.root().putDataset("temperature", data);
 * }
 * }</pre>
 */
public final class WatchedHdfFile implements AutoCloseable {
  private final Path path;
  private final WritableHdfFile file;
  private final FileWatch watch;
  private boolean closed;

  private WatchedHdfFile(Path path) {
    this.path = path;
    this.file = HdfFile.write(path);
    this.watch =
        new FileWatch(
            ProcessJournal.ofThisProcess(), path, Chunkwatch.Mode.CREATE, Entry.Format.HDF5);
  }

  /** As {@link HdfFile#write}, whose exceptions it throws. */
  public static WatchedHdfFile write(Path path) {
    return new WatchedHdfFile(path);
  }

  /** The root group. */
  public WritableGroup root() {
    return file;
  }

  /** Writes the file. If jHDF fails at that, its exception is thrown and an alert is raised. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    try {
      file.close();
    } catch (RuntimeException | Error e) {
      watch.writeFailed(e);
      watch.abandon();
      throw e;
    }
    watch.chunkWritten(0, path.toFile().length());
    watch.close();
  }
}
