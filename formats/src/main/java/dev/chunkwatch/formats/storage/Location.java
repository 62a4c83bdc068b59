package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The address of a target in some storage. Nothing need be there. Its {@code toString} is what
 * reports call the target, and two locations with the same address are equal.
 *
 * <p>To add a storage, implement this, {@link StorageEntry.Folder} and {@link ByteSource}.
 */
public interface Location {
  /** A path of the local file system, from which links may lead anywhere. */
  static Location of(Path path) {
    return LocalStorage.UNRESTRICTED.locate(path);
  }

  /**
   * The file or folder that is here.
   *
   * @throws NoSuchFileException only if it is certain that nothing is here
   */
  StorageEntry entry() throws IOException;

  /** Where to look, in order, for a file that the file here refers to by name. */
  List<Location> resolveReference(String name) throws IOException;

  /** A text that changes when the file here is written; empty if the storage cannot tell. */
  String version();

  /** The last part of its address. */
  default String name() {
    String address = toString();
    return address.substring(address.lastIndexOf('/') + 1);
  }

  /** The place of a name in the folder that is here. */
  default Location child(String name) {
    throw new UnsupportedOperationException(this + " cannot be searched");
  }

  /** When the file here was last written, if there is one and the storage can tell. */
  default Optional<Instant> modified() {
    return Optional.empty();
  }

  /** Whether it is read by requests over a network. */
  default boolean isRemote() {
    return false;
  }

  /** Its path, if it is in the local file system. */
  default Optional<Path> localPath() {
    return Optional.empty();
  }

  /** Opens the file that is here. The caller closes it. */
  default ByteSource open() throws IOException {
    if (entry() instanceof StorageEntry.File file) {
      return file.opener().open();
    }
    throw new FileSystemException(toString(), null, "it is not a regular file");
  }
}
