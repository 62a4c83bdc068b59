package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.Closeable;
import java.io.IOException;

/** A file or folder as a plug-in gets it. Whoever opened it closes it. */
public sealed interface OpenTarget extends Closeable {
  Location location();

  static OpenTarget open(Location location) throws IOException {
    StorageEntry entry = location.entry();
    return entry instanceof StorageEntry.File file
        ? new File(location, file.opener().open())
        : new Folder(location, (StorageEntry.Folder) entry);
  }

  /** A target that is one file. */
  record File(Location location, ByteSource bytes) implements OpenTarget {
    @Override
    public void close() throws IOException {
      bytes.close();
    }
  }

  /** A target that is a folder. */
  record Folder(Location location, StorageEntry.Folder entries) implements OpenTarget {
    @Override
    public void close() {}
  }
}
