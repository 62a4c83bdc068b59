package dev.chunkwatch.revalidator.access;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Looks near its old path for a target that was renamed outside capture: under another name in its
 * folder, one folder up or down, or in a folder that was itself renamed.
 */
public final class MovedTargetFinder {
  private static final int MAX_ENTRIES = 20_000;
  private static final int MAX_SUBFOLDERS = 100;

  /** The last folder listed, since the files of one folder tend to go missing together. */
  private @Nullable Listing listing;

  /** {@code state} is the folder's own identity when it was listed. */
  private record Listing(
      Path folder, @Nullable String state, Map<String, Path> byIdentity, List<Path> subfolders) {}

  /**
   * Inode, size and modification time, which a rename keeps; null if nothing is there. The inode
   * alone is not enough, as that of a deleted file is soon reused.
   */
  public static @Nullable String identityOf(Path path) {
    try {
      Map<String, Object> status =
          Files.readAttributes(path, "unix:ino,size,lastModifiedTime", NOFOLLOW_LINKS);
      return status.get("ino") + " " + status.get("size") + " " + status.get("lastModifiedTime");
    } catch (IOException e) {
      return null;
    }
  }

  public Optional<Path> find(Path former, String identity, TargetAccess access) {
    Path folder = former;
    while (folder.getParent() != null && !Files.isDirectory(folder)) {
      folder = folder.getParent();
    }
    if (folder.equals(former) || !access.permits(folder)) {
      return Optional.empty();
    }
    Listing near =
        mayList(folder, access) ? list(folder) : new Listing(folder, null, Map.of(), List.of());
    Path rest = folder.relativize(former);
    List<Path> candidates = new ArrayList<>();
    Stream.ofNullable(near.byIdentity().get(identity)).forEach(candidates::add);
    candidates.add(folder.resolveSibling(rest));
    for (Path subfolder : near.subfolders()) {
      candidates.add(subfolder.resolve(rest));
      if (rest.getNameCount() > 1) {
        candidates.add(subfolder.resolve(rest.subpath(1, rest.getNameCount())));
      }
    }
    return candidates.stream()
        .filter(path -> identity.equals(identityOf(path)) && access.permits(path))
        .map(TargetAccess::withoutLinks)
        .filter(path -> !path.equals(former))
        .findFirst();
  }

  /** The kept listing may have been made for another user. */
  private static boolean mayList(Path folder, TargetAccess access) {
    try {
      return access.guard().open(folder, permitted -> true);
    } catch (IOException e) {
      return false;
    }
  }

  private synchronized Listing list(Path folder) {
    String state = identityOf(folder);
    if (listing == null
        || !listing.folder().equals(folder)
        || !Objects.equals(listing.state(), state)) {
      listing = new Listing(folder, state, new HashMap<>(), new ArrayList<>());
      fill(listing);
    }
    return listing;
  }

  private static void fill(Listing listing) {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(listing.folder())) {
      for (Path entry : entries) {
        if (listing.byIdentity().size() >= MAX_ENTRIES) {
          return;
        }
        listing.byIdentity().put(String.valueOf(identityOf(entry)), entry);
        if (listing.subfolders().size() < MAX_SUBFOLDERS
            && Files.isDirectory(entry, NOFOLLOW_LINKS)) {
          listing.subfolders().add(entry);
        }
      }
    } catch (IOException | DirectoryIteratorException e) {
      // The target is then reported as not found.
    }
  }
}
