package dev.chunkwatch.revalidator.access;

import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.storage.ReadGuard;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/**
 * Resolves a target's key to a path, unless it is on another host, in a container or outside the
 * roots.
 */
public final class TargetAccess {

  /** How the capture library begins a path on a container's own storage. */
  private static final String IN_CONTAINER = "/[container ";

  private final String host;
  private final List<Path> roots;
  private final ReadGuard guard;

  /** Why a target is not read. */
  public static final class Inaccessible extends Exception {
    private static final long serialVersionUID = 1;

    private final FindingKind kind;
    private final String reason;

    Inaccessible(FindingKind kind, String reason) {
      super(reason, null, false, false);
      this.kind = kind;
      this.reason = reason;
    }

    public FindingKind kind() {
      return kind;
    }

    public String reason() {
      return reason;
    }
  }

  public TargetAccess(RevalidatorConfig config) {
    this(config.host(), config.roots());
  }

  /** With no roots, any path may be read. */
  public TargetAccess(String host, List<Path> roots) {
    this(host, roots, ReadGuard.NONE);
  }

  private TargetAccess(String host, List<Path> roots, ReadGuard guard) {
    this.guard = guard;
    this.host = host;
    this.roots = roots.isEmpty() ? List.of(Path.of("/")) : roots;
  }

  public TargetAccess guardedBy(ReadGuard rights) {
    return new TargetAccess(host, roots, rights);
  }

  public ReadGuard guard() {
    return guard;
  }

  public List<Path> roots() {
    return roots;
  }

  public boolean isHere(String otherHost) {
    return host.equals(otherHost);
  }

  /** The target's path without links. */
  public Path locate(Key target) throws Inaccessible {
    if (target.path().startsWith(IN_CONTAINER)) {
      throw new Inaccessible(
          FindingKind.IN_CONTAINER,
          "it is on a container's own storage, which the host cannot see; write to a bound folder");
    }
    String owner = target.host();
    if (owner != null && !isHere(owner)) {
      throw new Inaccessible(
          FindingKind.OTHER_HOST,
          "it is on a local disk of %s, where no revalidator runs; run chunkwatch verify there"
              .formatted(owner));
    }
    try {
      Path path = Path.of(target.path());
      guard.reach(path);
      if (!permits(path)) {
        throw new Inaccessible(
            FindingKind.OUTSIDE_ROOTS, "it lies outside the revalidator's roots");
      }
      return realPath(path);
    } catch (NoSuchFileException e) {
      throw new Inaccessible(
          FindingKind.NOT_FOUND, "nothing is at this path, as seen from " + host);
    } catch (IOException e) {
      throw new Inaccessible(
          FindingKind.UNREADABLE, host + " cannot reach it: " + ReadFailures.reason(e));
    } catch (InvalidPathException e) {
      throw new Inaccessible(
          FindingKind.UNREADABLE, "its name needs a revalidator that runs in a UTF-8 locale");
    }
  }

  /**
   * Before it gives up, this opens the nearest folder above the path. That makes an NFS client ask
   * its server about it, and forget a cached "no such file" if the folder has changed.
   */
  private static Path realPath(Path path) throws IOException {
    try {
      return path.toRealPath();
    } catch (NoSuchFileException e) {
      for (Path above = path.getParent(); above != null; above = above.getParent()) {
        if (Files.isDirectory(above) && Files.isReadable(above)) {
          try (DirectoryStream<Path> unused = Files.newDirectoryStream(above)) {
            return path.toRealPath();
          }
        }
      }
      throw e;
    }
  }

  /**
   * Whether the path is within the roots, and the guard lets it be reached. The answer does not
   * reveal whether it exists.
   */
  public boolean permits(Path path) {
    if (!guard.canReach(path)) {
      return false;
    }
    Path real = withoutLinks(path);
    return roots.stream().map(TargetAccess::withoutLinks).anyMatch(real::startsWith);
  }

  /** Resolves as much of a path as exists. */
  public static Path withoutLinks(Path path) {
    Path absolute = path.toAbsolutePath();
    for (Path head = absolute; head != null; head = head.getParent()) {
      try {
        Path real = head.toRealPath();
        for (int i = head.getNameCount(); i < absolute.getNameCount(); i++) {
          real = real.resolve(absolute.getName(i));
        }
        return real.normalize();
      } catch (IOException e) {
        // Its parent may exist.
      }
    }
    return absolute.normalize();
  }
}
