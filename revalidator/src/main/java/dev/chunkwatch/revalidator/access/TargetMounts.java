package dev.chunkwatch.revalidator.access;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.chunkwatch.schemas.MountTable;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Names the file system that holds a target, or that says it is not there. A target is known to be
 * deleted only if those are the same, since a missing mount hides it too.
 */
public final class TargetMounts {
  /** The last answer, since the table of mounts is long and a job's files share a folder. */
  private static volatile @Nullable Found last;

  /** A folder, the device of a file in it, and that file's mount point. */
  private record Found(Path folder, Object device, @Nullable String mount) {}

  private TargetMounts() {}

  /** The mount point above a path without links. */
  public static @Nullable String holding(Path real) {
    Path folder = real.getParent();
    Object device = deviceOf(real);
    Found known = last;
    if (known != null && known.folder.equals(folder) && known.device.equals(device)) {
      return known.mount;
    }
    String mount = MountTable.read().holding(real).map(MountTable.Mount::name).orElse(null);
    if (folder != null && device != null && !real.toString().equals(mount)) {
      last = new Found(folder, device, mount);
    }
    return mount;
  }

  private static @Nullable Object deviceOf(Path path) {
    try {
      return Files.getAttribute(path, "unix:dev");
    } catch (IOException e) {
      return null;
    }
  }

  /**
   * The mount point of the nearest folder above a missing path. Null unless that folder opens,
   * which makes an NFS client ask its server, and still lacks the next name, even as a link.
   */
  public static @Nullable String lacking(Path missing) {
    Path name = missing;
    while (name.getParent() != null && Files.notExists(name.getParent(), NOFOLLOW_LINKS)) {
      name = name.getParent();
    }
    Path folder = name.getParent();
    if (folder == null || !Files.isDirectory(folder)) {
      return null;
    }
    try (DirectoryStream<Path> unused = Files.newDirectoryStream(folder)) {
      return Files.notExists(name, NOFOLLOW_LINKS) ? holding(folder.toRealPath()) : null;
    } catch (IOException e) {
      return null;
    }
  }
}
