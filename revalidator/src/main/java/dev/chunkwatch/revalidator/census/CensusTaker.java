package dev.chunkwatch.revalidator.census;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.revalidator.access.TargetAccess;
import dev.chunkwatch.schemas.Glob;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Counts the files and stores that match a glob. If any folder cannot be read it gives no count,
 * since a low one would raise a false alarm.
 */
public final class CensusTaker {
  private static final List<String> STORE_MARKERS = List.of("zarr.json", ".zgroup", ".zarray");

  /** File systems of which every host has its own. */
  private static final Set<String> LOCAL_FILE_SYSTEMS =
      Set.of("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "ramfs", "overlay");

  private final TargetAccess access;

  public CensusTaker(TargetAccess access) {
    this.access = access;
  }

  /**
   * An absolute glob. Targets are named by their real paths, so the folder's links are resolved.
   */
  public static String globIn(Path folder, String pattern) {
    String real =
        TargetAccess.withoutLinks(folder).toString().replaceAll("[*?\\[\\]{}\\\\]", "\\\\$0");
    return (real.equals("/") ? "" : real) + "/" + pattern;
  }

  /**
   * The paths that match, as this process sees them.
   *
   * @throws IllegalArgumentException if it is no glob
   */
  public static Set<String> findHere(String glob) throws IOException, InterruptedException {
    return new CensusTaker(new TargetAccess("", List.of())).find(glob, true);
  }

  /** The first few names that a numbered series of paths lacks. */
  public static List<String> gaps(Set<String> paths) {
    return NumberedSeries.gaps(paths);
  }

  public Census take(CensusRequest request) throws InterruptedException {
    try {
      Set<String> found = find(request.getGlob(), access.isHere(request.getHost()));
      return new Census(request.getGlob(), (long) found.size(), gaps(found));
    } catch (IOException | DirectoryIteratorException | IllegalArgumentException e) {
      return new Census(request.getGlob(), null, List.of());
    }
  }

  private Set<String> find(String text, boolean here) throws IOException, InterruptedException {
    Search search = new Search();
    for (Glob glob : Glob.parse(text)) {
      Path base = glob.base();
      if (!access.permits(base) || !(here || isShared(base))) {
        throw new IOException("out of reach");
      }
      search.match(base, glob.rest());
    }
    return search.found;
  }

  /**
   * Whether other hosts see the same folder. For a missing one, its parent's file system decides.
   */
  private static boolean isShared(Path base) throws IOException {
    Path existing = Files.exists(base) || base.getParent() == null ? base : base.getParent();
    return !LOCAL_FILE_SYSTEMS.contains(Files.getFileStore(existing).type());
  }

  private boolean isStore(Path folder) {
    return STORE_MARKERS.stream()
        .map(folder::resolve)
        .anyMatch(
            marker ->
                Files.isDirectory(folder)
                    && access.guard().canReach(marker)
                    && Files.isRegularFile(marker));
  }

  /** A walk that lists only the folders which a glob can lead into. */
  private final class Search {
    final Set<String> found = new HashSet<>();

    void match(Path path, List<String> rest) throws IOException, InterruptedException {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      access.guard().reach(path);
      if (Files.isSymbolicLink(path) && !access.permits(path)) {
        throw new IOException("out of reach");
      }
      if (rest.isEmpty()) {
        if (Files.isRegularFile(path) || isStore(path)) {
          found.add(path.toString());
        }
      } else if (Files.isDirectory(path)) {
        descend(path, rest);
      } else if (!Files.exists(path) && !Files.notExists(path) && !Files.isSymbolicLink(path)) {
        throw new IOException("no permission");
      }
    }

    private void descend(Path folder, List<String> rest) throws IOException, InterruptedException {
      String pattern = rest.get(0);
      List<String> below = rest.subList(1, rest.size());
      if (pattern.equals(Glob.ANY_DEPTH)) {
        match(folder, below);
        for (Path entry : list(folder, pattern)) {
          // As in a shell, ** follows no link; and what is in a store is not counted on its own.
          if (Files.isDirectory(entry) && !Files.isSymbolicLink(entry) && !isStore(entry)) {
            match(entry, rest);
          }
        }
      } else {
        for (Path entry : list(folder, pattern)) {
          match(entry, below);
        }
      }
    }

    private List<Path> list(Path folder, String pattern) throws IOException {
      PathMatcher matcher = Glob.nameMatcher(pattern);
      List<Path> entries = new ArrayList<>();
      try (DirectoryStream<Path> listing = access.guard().list(folder)) {
        for (Path entry : listing) {
          if (matcher.matches(entry.getFileName())) {
            entries.add(folder.resolve(entry.getFileName()));
          }
        }
      } catch (NoSuchFileException e) {
        return List.of();
      }
      return entries;
    }
  }
}
