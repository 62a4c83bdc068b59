package dev.chunkwatch.formats.storage;

import java.io.Closeable;
import java.io.IOException;
import java.util.zip.ZipFile;

/** The entries of a zip file, as files and folders. */
public final class ZipStorage implements Closeable {
  private final ZipFile zip;

  private ZipStorage(ZipFile zip) {
    this.zip = zip;
  }

  /**
   * Reads the directory of a zip file. The file must be local, as the JDK's reader takes no other.
   *
   * @throws java.util.zip.ZipException if the directory is damaged or uses an unsupported feature
   */
  public static ZipStorage open(Location file) throws IOException {
    if (!(file instanceof LocalLocation local)) {
      throw new IOException("zip files are read only from the local file system");
    }
    return new ZipStorage(new ZipFile(local.realPath().toFile()));
  }

  public StorageEntry.Folder root() {
    return ZipFolder.root(zip);
  }

  @Override
  public void close() throws IOException {
    zip.close();
  }
}
