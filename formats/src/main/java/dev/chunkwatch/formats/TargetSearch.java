package dev.chunkwatch.formats;

import dev.chunkwatch.formats.plugin.FormatPlugins;
import dev.chunkwatch.formats.plugin.OpenTarget;
import dev.chunkwatch.formats.plugin.UnrecognisedFile;
import dev.chunkwatch.formats.search.OfflineFiles;
import dev.chunkwatch.formats.search.Siblings;
import dev.chunkwatch.formats.search.Siblings.Content;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.SideFile;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds the targets in a folder. Links are followed, and no folder is searched twice. */
public final class TargetSearch {
  private static final Comparator<Location> BY_ADDRESS = Comparator.comparing(Location::toString);

  private final List<Location> found = new ArrayList<>();
  private final Set<Object> searched = new HashSet<>();
  private final Skipped skipped;

  /** Is told of each file that is no target. */
  public interface Skipped {
    /** An {@code offline} file is on tape, and was not opened to see what it is. */
    void file(Location file, boolean offline);
  }

  private TargetSearch(Skipped skipped) {
    this.skipped = skipped;
  }

  public static List<Path> under(Path path) {
    return under(Location.of(path)).stream().map(found -> found.localPath().orElseThrow()).toList();
  }

  public static List<Location> under(Location place) {
    return under(place, (file, offline) -> {});
  }

  /**
   * The targets at or under a place, sorted. Any file but the guard's side files is its own target.
   * What cannot be read is listed too, so that its verdict says so.
   */
  public static List<Location> under(Location place, Skipped skipped) {
    try {
      if (place.entry() instanceof StorageEntry.Folder folder) {
        TargetSearch search = new TargetSearch(skipped);
        search.visit(place, folder);
        search.found.sort(BY_ADDRESS);
        return search.found;
      }
    } catch (IOException e) {
      return List.of(place);
    }
    return SideFile.isItsName(place.name()) ? List.of() : List.of(place);
  }

  /** What a folder holds, sorted. A local path keeps a name that is no text in this locale. */
  public static List<Location> children(Location place, StorageEntry.Folder folder)
      throws IOException {
    List<Location> children = new ArrayList<>();
    Optional<Path> local = place.localPath();
    if (local.isPresent()) {
      try (DirectoryStream<Path> paths = Files.newDirectoryStream(local.get())) {
        paths.forEach(path -> children.add(Location.of(path)));
      } catch (DirectoryIteratorException e) {
        throw e.getCause();
      }
    } else {
      folder.list(name -> children.add(place.child(name)));
    }
    children.sort(BY_ADDRESS);
    return children;
  }

  private void visit(Location place, StorageEntry.Folder folder) {
    if (!searched.add(folder.identity())) {
      return;
    }
    int before = found.size();
    try {
      if (isTargetFolder(new OpenTarget.Folder(place, folder))) {
        found.add(place);
      } else {
        search(children(place, folder));
      }
    } catch (NoSuchFileException vanished) {
      return;
    } catch (IOException e) {
      found.add(place);
    }
    if (found.size() == before && FormatPlugins.isNamedLikeTargetFolder(place)) {
      found.add(place);
    }
  }

  private void search(List<Location> children) {
    Map<Location, Content> files = new LinkedHashMap<>();
    Map<Location, Long> unnamed = new LinkedHashMap<>();
    for (Location child : children) {
      try {
        StorageEntry entry = child.entry();
        if (entry instanceof StorageEntry.Folder folder) {
          visit(child, folder);
        } else if (FormatPlugins.isNamedLikeTargetFile(child)) {
          found.add(child);
        } else if (!SideFile.isItsName(child.name())) {
          unnamed.put(child, ((StorageEntry.File) entry).size());
        }
      } catch (IOException e) {
        if (isDanglingLink(child)) {
          files.put(
              child, FormatPlugins.isNamedLikeTargetFile(child) ? Content.TARGET : Content.BLANK);
        } else if (!(e instanceof NoSuchFileException) && !isPipeOrDevice(child)) {
          found.add(child);
        }
      }
    }
    Set<Location> offline = OfflineFiles.among(unnamed);
    for (Location file : unnamed.keySet()) {
      try {
        files.put(file, offline.contains(file) ? Content.BLANK : contentOf(file));
      } catch (NoSuchFileException vanished) {
        // It is neither a target nor skipped.
      } catch (IOException e) {
        found.add(file);
      }
    }
    Siblings siblings = new Siblings();
    files.forEach((file, content) -> siblings.add(file.name(), content));
    files.forEach(
        (file, content) -> {
          if (siblings.isTarget(file.name(), content)) {
            found.add(file);
          } else if (unnamed.containsKey(file)) {
            skipped.file(file, offline.contains(file));
          }
        });
  }

  private static Content contentOf(Location location) throws IOException {
    try (OpenTarget.File file = new OpenTarget.File(location, location.open())) {
      return FormatPlugins.recognise(file).isPresent()
          ? Content.TARGET
          : UnrecognisedFile.of(file).content();
    }
  }

  private static boolean isTargetFolder(OpenTarget.Folder folder) {
    try {
      return FormatPlugins.recognise(folder).isPresent();
    } catch (IOException e) {
      // The search goes on into the folder, and lists what it cannot read there.
      return false;
    }
  }

  private static boolean isDanglingLink(Location place) {
    return place
        .localPath()
        .filter(Files::isSymbolicLink)
        .filter(p -> !Files.exists(p))
        .isPresent();
  }

  private static boolean isPipeOrDevice(Location place) {
    return place
        .localPath()
        .filter(
            path -> Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path))
        .isPresent();
  }
}
