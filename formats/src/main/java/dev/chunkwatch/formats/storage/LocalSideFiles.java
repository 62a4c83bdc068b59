package dev.chunkwatch.formats.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Optional;

/** Finds a local file's side files. One that is absent costs a single lookup. */
final class LocalSideFiles {
  private static final int MAX_NAME_BYTES = 255;

  private LocalSideFiles() {}

  /** The guard makes only regular files, so a link or a pipe with the name does not count. */
  static Optional<SideFile> find(Path realFile, SideFile.Kind kind, ReadGuard guard)
      throws IOException {
    Path path = pathBeside(realFile, kind);
    PosixFileAttributes attributes;
    try {
      attributes = Files.readAttributes(path, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    } catch (NoSuchFileException | UnsupportedOperationException e) {
      return Optional.empty();
    } catch (FileSystemException e) {
      if (path.getFileName().toString().getBytes(UTF_8).length > MAX_NAME_BYTES) {
        return Optional.empty();
      }
      throw e;
    }
    if (!attributes.isRegularFile()) {
      return Optional.empty();
    }
    boolean trusted =
        !attributes.permissions().contains(PosixFilePermission.GROUP_WRITE)
            && !attributes.permissions().contains(PosixFilePermission.OTHERS_WRITE)
            && (attributes.owner().equals(Files.getOwner(realFile))
                || attributes.owner().getName().equals(System.getProperty("user.name")));
    return Optional.of(
        new SideFile(attributes.size(), trusted, () -> FileSource.open(path, guard)));
  }

  private static Path pathBeside(Path file, SideFile.Kind kind) {
    String name = file.getFileName().toString();
    if (name.chars().allMatch(letter -> letter < 128)) {
      return file.resolveSibling(kind.nameBeside(name));
    }
    // Unlike a string, a URI keeps bytes that are not text in this locale.
    String uri = file.toUri().toString();
    int nameAt = uri.lastIndexOf('/') + 1;
    return Path.of(URI.create(uri.substring(0, nameAt) + kind.nameBeside(uri.substring(nameAt))));
  }
}
