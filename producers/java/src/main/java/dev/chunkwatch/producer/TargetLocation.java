package dev.chunkwatch.producer;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/**
 * A target's location, resolved as the capture library resolves it, so that both give it the same
 * key.
 *
 * @param path absolute, with links resolved
 * @param shared whether other hosts see the same file there
 */
record TargetLocation(Path path, boolean shared, FileStore fileSystem) {
  private static final Set<String> NETWORK_FILE_SYSTEMS =
      Set.of(
          "nfs", "nfs4", "lustre", "gpfs", "beegfs", "ceph", "cifs", "smb3", "panfs", "wekafs",
          "pvfs2", "afs", "gfs2", "ocfs2");
  private static final int MAX_LINKS = 40;

  /**
   * @param target need not exist yet
   * @param sharedFolders those that count as shared whatever their file system
   */
  static TargetLocation of(Path target, List<Path> sharedFolders) throws IOException {
    if (!target.getFileSystem().equals(FileSystems.getDefault())) {
      throw new IOException(target + " is not a file of the operating system");
    }
    Path path = resolve(target.toAbsolutePath(), MAX_LINKS);
    Path existing = path;
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    FileStore fileSystem = Files.getFileStore(existing);
    boolean shared = NETWORK_FILE_SYSTEMS.contains(fileSystem.type());
    for (Path folder : sharedFolders) {
      shared |= path.startsWith(resolve(folder.toAbsolutePath(), MAX_LINKS));
    }
    return new TargetLocation(path, shared, fileSystem);
  }

  /** Also follows a link to a file that is about to be made. */
  private static Path resolve(Path path, int linksLeft) throws IOException {
    Path parent = path.getParent();
    if (parent == null || Files.exists(path)) {
      return path.toRealPath();
    }
    return Files.isSymbolicLink(path) && linksLeft > 0
        ? resolve(parent.resolve(Files.readSymbolicLink(path)), linksLeft - 1)
        : resolve(parent, linksLeft).resolve(path.getFileName()).normalize();
  }

  String text() {
    return path.toString();
  }

  /** The highest folder above the target that is on the same device. */
  Path mount() throws IOException {
    Path mount = path;
    for (Path up = path.getParent(); up != null; up = up.getParent()) {
      if (Files.exists(mount) && !device(mount).equals(device(up))) {
        break;
      }
      mount = up;
    }
    return mount;
  }

  private static Object device(Path path) throws IOException {
    return Files.getAttribute(path, "unix:dev");
  }
}
