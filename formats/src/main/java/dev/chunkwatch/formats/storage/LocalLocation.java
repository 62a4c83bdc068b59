package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** An absolute path of the local file system. */
record LocalLocation(LocalStorage storage, Path path) implements Location {
  @Override
  public StorageEntry entry() throws IOException {
    Path real = realPath();
    return storage.entry(real, Files.readAttributes(real, BasicFileAttributes.class), false);
  }

  @Override
  public Optional<Path> localPath() {
    return Optional.of(path);
  }

  @Override
  public Location child(String name) {
    return new LocalLocation(storage, path.resolve(name));
  }

  @Override
  public Optional<Instant> modified() {
    try {
      storage.guard().reach(path);
      return Optional.of(Files.getLastModifiedTime(path).toInstant());
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  Path realPath() throws IOException {
    return storage.resolve(path);
  }

  /** Looks where HDF5 does: at an absolute name, beside the file, then in the working folder. */
  @Override
  public List<Location> resolveReference(String name) throws IOException {
    Path given;
    try {
      given = Path.of(name);
    } catch (InvalidPathException e) {
      throw new IOException("it is not a file name in this locale", e);
    }
    Set<Path> candidates = new LinkedHashSet<>(List.of(path.resolveSibling(given)));
    Path relative = given.isAbsolute() ? given.getFileName() : given;
    if (relative != null) {
      candidates.add(path.resolveSibling(relative));
      candidates.add(withoutLinks().resolveSibling(relative));
      if (storage.guard().canReach(relative.toAbsolutePath()) && Files.isRegularFile(relative)) {
        candidates.add(relative.toAbsolutePath());
      }
    }
    return candidates.stream().map(storage::locate).toList();
  }

  @Override
  public String version() {
    try {
      storage.guard().reach(path);
      BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
      return attributes.size() + " " + attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS);
    } catch (IOException e) {
      return "";
    }
  }

  /** Written out, as Java takes tens of milliseconds to make a record's own. */
  @Override
  public boolean equals(Object other) {
    return other instanceof LocalLocation that
        && storage.equals(that.storage)
        && path.equals(that.path);
  }

  @Override
  public int hashCode() {
    return path.hashCode();
  }

  @Override
  public String toString() {
    return path.toString();
  }

  private Path withoutLinks() {
    try {
      storage.guard().reach(path);
      return path.toRealPath();
    } catch (IOException e) {
      return path;
    }
  }
}
