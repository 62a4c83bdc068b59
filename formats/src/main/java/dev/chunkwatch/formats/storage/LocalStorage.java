package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/** The local file system below some root folders. A link counts as the place that it leads to. */
public final class LocalStorage {
  static final LocalStorage UNRESTRICTED = new LocalStorage(List.of(Path.of("/")));

  private final List<Path> realRoots = new ArrayList<>();
  private final ReadGuard guard;
  private final KnownFolders known;

  public LocalStorage(List<Path> roots) {
    this(roots, ReadGuard.NONE);
  }

  public LocalStorage(List<Path> roots, ReadGuard guard) {
    this(roots, guard, KnownFolders.NONE);
  }

  /** A root that does not exist permits nothing. */
  public LocalStorage(List<Path> roots, ReadGuard guard, KnownFolders known) {
    this.known = known;
    this.guard = guard;
    for (Path root : roots) {
      try {
        realRoots.add(root.toRealPath());
      } catch (IOException e) {
        realRoots.add(root.toAbsolutePath().normalize());
      }
    }
  }

  /** A location outside the roots fails when it is read. */
  public Location locate(Path path) {
    return new LocalLocation(this, path.toAbsolutePath());
  }

  ReadGuard guard() {
    return guard;
  }

  KnownFolders known() {
    return known;
  }

  /** The path without links, if that is permitted. */
  Path resolve(Path path) throws IOException {
    guard.reach(path);
    Path resolved = path.toRealPath();
    if (realRoots.stream().noneMatch(resolved::startsWith)) {
      throw new FileSystemException(path.toString(), null, "it lies outside the permitted roots");
    }
    return resolved;
  }

  /**
   * The entry at a permitted path that has no links. Pipes and devices are refused, because merely
   * opening a pipe would block, and disturb its writer.
   */
  StorageEntry entry(Path real, BasicFileAttributes attributes, boolean reachedByLink)
      throws IOException {
    if (attributes.isDirectory()) {
      return new LocalFolder(real, this, reachedByLink);
    }
    if (!attributes.isRegularFile()) {
      throw new FileSystemException(real.toString(), null, "it is not a regular file");
    }
    return file(real, attributes.size());
  }

  StorageEntry.File file(Path real, long size) {
    return new StorageEntry.File(size, () -> FileSource.open(real, guard));
  }
}
