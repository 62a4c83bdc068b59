package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/** The folders that may be read. A link counts as the place it leads to. */
public final class LocalStorage {
  private final List<Path> real = new ArrayList<>();

  /** A root that does not exist permits nothing. */
  public LocalStorage(List<Path> roots) {
    for (Path root : roots) {
      try {
        real.add(root.toRealPath());
      } catch (IOException e) {
        real.add(root.toAbsolutePath().normalize());
      }
    }
  }

  /** The path without links, if that is permitted. */
  public Path resolve(Path path) throws IOException {
    Path resolved = path.toRealPath();
    if (real.stream().noneMatch(resolved::startsWith)) {
      throw new FileSystemException(path.toString(), null, "it lies outside the permitted roots");
    }
    return resolved;
  }

  /** Opens a permitted regular file. Merely opening a pipe would block, and disturb its writer. */
  public ByteSource open(Path file) throws IOException {
    Path resolved = resolve(file);
    if (!Files.readAttributes(resolved, BasicFileAttributes.class).isRegularFile()) {
      throw new FileSystemException(file.toString(), null, "it is not a regular file");
    }
    return FileSource.open(resolved);
  }
}
