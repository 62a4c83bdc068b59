package dev.chunkwatch.formats.salvage;

import static java.nio.file.attribute.PosixFilePermission.GROUP_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.GROUP_READ;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_EXECUTE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_READ;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * Who may read a file or folder that salvage creates. It has its mode from its first moment, less
 * the umask. Access for a group alone is never passed on: the group's bits may be the mask of an
 * access control list, which cannot be read here, and the new file may get another group.
 */
public enum OutputAccess {
  OWNER("rw-------", "rwx------"),
  EVERYONE("rw-r--r--", "rwxr-xr-x");

  private static final Set<PosixFilePermission> READ = Set.of(GROUP_READ, OTHERS_READ);
  private static final Set<PosixFilePermission> ENTER = Set.of(GROUP_EXECUTE, OTHERS_EXECUTE);

  private final String fileMode;
  private final String folderMode;

  OutputAccess(String fileMode, String folderMode) {
    this.fileMode = fileMode;
    this.folderMode = folderMode;
  }

  /** {@link #EVERYONE} if all who can reach the copy's place can read the original. */
  public static OutputAccess forCopy(Path original, Path copy) throws IOException {
    Path real = original.toRealPath();
    if (!allows(real, READ) || (Files.isDirectory(real) && !allows(real, ENTER))) {
      return OWNER;
    }
    Path place = copy.toAbsolutePath().resolveSibling(".").toRealPath();
    for (Path above = real.getParent();
        above != null && !place.startsWith(above);
        above = above.getParent()) {
      if (!allows(above, ENTER)) {
        return OWNER;
      }
    }
    return EVERYONE;
  }

  /** Creates a file that does not exist yet, and opens it for writing. */
  public FileChannel createFile(Path file) throws IOException {
    return FileChannel.open(
        file,
        Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(fileMode)));
  }

  public void createFolder(Path folder) throws IOException {
    Files.createDirectory(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(folderMode)));
  }

  private static boolean allows(Path path, Set<PosixFilePermission> wanted) throws IOException {
    return Files.getPosixFilePermissions(path).containsAll(wanted);
  }
}
