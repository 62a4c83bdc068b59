package dev.chunkwatch.revalidator.rights;

import dev.chunkwatch.formats.storage.ReadGuard;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Lets one request read only what its user certainly could. It walks each path as the kernel would
 * for them, and judges a file by its descriptor, so a link that is swapped in meanwhile leads
 * nowhere.
 */
public final class UserGuard implements ReadGuard {
  private static final int MAX_LINKS = 40;
  private static final int MAX_FOLDERS = 10_000;
  private static final char UNDECODABLE = 0xfffd;
  private static final Path PROC = Path.of("/proc");

  private final @Nullable UnixUser user;

  /** Folders, by their real paths, that the user can reach and search. */
  private final Set<Path> searchable = ConcurrentHashMap.newKeySet();

  private volatile boolean inDoubt;

  /** With null, for a user who is unknown here. */
  public UserGuard(@Nullable UnixUser user) {
    this.user = user;
  }

  /** Whether anything was left unread that the user may be able to read. */
  public boolean isInDoubt() {
    return inDoubt;
  }

  @Override
  public void reach(Path path) throws IOException {
    try {
      resolve(path);
    } catch (NoSuchFileException e) {
      // The user can find that out too.
    }
  }

  @Override
  public <T> T open(Path path, Opener<T> opener) throws IOException {
    Path real = resolve(path);
    int descriptor = Libc.open(Libc.text(real), Libc.O_PATH | Libc.O_CLOEXEC);
    if (descriptor < 0) {
      throw doubt(path);
    }
    try {
      Path held = PROC.resolve("self/fd/" + descriptor);
      if (!Files.readSymbolicLink(held).equals(real)) {
        throw doubt(path);
      }
      require(held, Permissions.READ, path);
      try {
        return opener.open(held);
      } catch (AccessDeniedException e) {
        throw doubt(path);
      }
    } finally {
      Libc.close(descriptor);
    }
  }

  private Path resolve(Path path) throws IOException {
    Deque<Path> names = new ArrayDeque<>();
    Path real = path.getParent();
    if (real != null && searchable.contains(real)) {
      names.add(path.getFileName());
    } else {
      real = Path.of("/");
      path.toAbsolutePath().forEach(names::add);
    }
    for (int links = 0; !names.isEmpty(); ) {
      search(real, path);
      Path next = real.resolve(names.removeFirst()).normalize();
      BasicFileAttributes found = searchable.contains(next) ? null : status(next, path);
      if (found == null || !found.isSymbolicLink()) {
        if (found != null && !found.isDirectory() && !names.isEmpty()) {
          throw new NoSuchFileException(path.toString());
        }
        real = next;
      } else if (++links > MAX_LINKS) {
        throw new FileSystemException(path.toString(), null, "too many levels of links");
      } else {
        Path target = targetOf(next, path);
        for (int i = target.getNameCount() - 1; i >= 0; i--) {
          names.addFirst(target.getName(i));
        }
        real = target.isAbsolute() ? Path.of("/") : real;
      }
    }
    return real;
  }

  /** Java keeps a link's spare slashes, with which the kernel would follow a further link. */
  private Path targetOf(Path link, Path asked) throws IOException {
    Path target = Files.readSymbolicLink(link);
    String text = target.toString();
    if (!text.contains("//") && !text.endsWith("/")) {
      return target;
    } else if (text.indexOf(UNDECODABLE) >= 0) {
      throw doubt(asked);
    }
    return Path.of(text);
  }

  private BasicFileAttributes status(Path entry, Path asked) throws IOException {
    try {
      return Files.readAttributes(entry, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    } catch (AccessDeniedException e) {
      throw doubt(asked);
    }
  }

  private void search(Path folder, Path asked) throws IOException {
    if (folder.equals(PROC)) {
      // Its links lead to what this process has open, whatever the modes say.
      throw new AccessDeniedException(asked.toString());
    } else if (!searchable.contains(folder)) {
      require(folder, Permissions.SEARCH, asked);
      if (searchable.size() >= MAX_FOLDERS) {
        searchable.clear();
      }
      searchable.add(folder);
    }
  }

  private void require(Path real, int right, Path asked) throws IOException {
    Permissions permissions;
    try {
      permissions = new Permissions(real);
    } catch (AccessDeniedException e) {
      throw doubt(asked);
    }
    if (!permissions.grant(user, right)) {
      throw permissions.exclude(user) ? new AccessDeniedException(asked.toString()) : doubt(asked);
    }
  }

  private AccessDeniedException doubt(Path path) {
    inDoubt = true;
    return new AccessDeniedException(path.toString());
  }
}
