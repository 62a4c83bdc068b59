package dev.chunkwatch.formats.storage;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.zip.ZipFile;

/** The entries of a zip file, as files and folders. */
public final class ZipStorage implements Closeable {
  private final ZipFile zip;

  private ZipStorage(ZipFile zip) {
    this.zip = zip;
  }

  /**
   * Reads the directory of a zip file. One that is not local is copied for the JDK's reader.
   *
   * @throws java.util.zip.ZipException if the directory is damaged or uses an unsupported feature
   */
  public static ZipStorage open(Location file) throws IOException {
    if (file instanceof LocalLocation local) {
      return new ZipStorage(
          local.storage().guard().open(local.realPath(), path -> new ZipFile(path.toFile())));
    }
    // The open file outlives its name.
    try (LocalCopy copy =
        LocalCopy.of(file.entry(), Path.of(System.getProperty("java.io.tmpdir")))) {
      return new ZipStorage(new ZipFile(copy.path().toFile()));
    }
  }

  public StorageEntry.Folder root() {
    return ZipFolder.root(zip);
  }

  @Override
  public void close() throws IOException {
    zip.close();
  }
}
