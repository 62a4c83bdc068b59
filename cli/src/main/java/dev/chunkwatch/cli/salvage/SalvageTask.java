package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.TargetSearch;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.remote.Locations;
import dev.chunkwatch.formats.salvage.OutputAccess;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One target, and where its result goes.
 *
 * @param depth how many folders of the result's path repeat those of the target's; 0 for a target
 *     that was not found in a folder
 */
record SalvageTask(Location target, @Nullable Path out, int depth) {
  /**
   * Lists the targets under the argument. A bad input or output is refused before anything is
   * written.
   */
  static List<SalvageTask> plan(
      String given, Locations locations, @Nullable Path out, boolean copyStores)
      throws IOException {
    Location place = Locations.isUrl(given) ? remote(given, locations) : local(Path.of(given));
    String argument = place.isRemote() ? place.toString() : given;
    Path result = out == null ? null : requireFree(out, place);
    List<Location> targets = TargetSearch.under(place);
    if (targets.equals(List.of(place))) {
      return List.of(new SalvageTask(place, result, 0));
    } else if (targets.isEmpty()) {
      throw new Refusal(argument + ": found no HDF5 or NetCDF file and no Zarr store");
    } else if (result == null) {
      throw new Refusal("name the folder to write with -o OUT");
    }
    List<SalvageTask> tasks = new ArrayList<>();
    for (Location target : targets) {
      Path relative = relative(place, target);
      String ending = !copyStores && isListed(target) ? ".json" : "";
      tasks.add(
          new SalvageTask(target, result.resolve(relative + ending), relative.getNameCount()));
    }
    return tasks;
  }

  private static Location local(Path argument) throws IOException {
    if (Files.notExists(argument) || argument.toString().isEmpty()) {
      throw new Refusal(argument + ": no such file or folder");
    } else if (!Files.isDirectory(argument) && !Files.isRegularFile(argument)) {
      throw new Refusal(argument + " is not a regular file");
    }
    return Location.of(argument.toRealPath());
  }

  private static Location remote(String url, Locations locations) {
    Location place;
    try {
      place = locations.parse(url);
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()));
    }
    try {
      place.entry();
    } catch (IOException e) {
      throw new Refusal(place + ": " + ReadFailures.reason(e));
    }
    return place;
  }

  private static Path relative(Location folder, Location target) {
    return folder.isRemote()
        ? Path.of(target.toString().substring(folder.toString().length() + 1))
        : folder.localPath().orElseThrow().relativize(target.localPath().orElseThrow());
  }

  boolean inFolder() {
    return depth > 0;
  }

  /** Creates the folders above the result, each no more readable than the one that it repeats. */
  void createFolders() throws IOException {
    if (out != null) {
      createFoldersAbove(target.localPath(), out, depth);
    }
  }

  /** Removes the folders above the result that hold nothing, so that the name can be used again. */
  void removeEmptyFolders() throws IOException {
    Path folder = out == null ? null : out.getParent();
    try {
      for (int i = 0; i < depth && folder != null; i++, folder = folder.getParent()) {
        Files.deleteIfExists(folder);
      }
    } catch (DirectoryNotEmptyException e) {
      // It has a result, and so have the folders above it.
    }
  }

  private static void createFoldersAbove(Optional<Path> original, Path copy, int count)
      throws IOException {
    Optional<Path> originalFolder = original.map(Path::getParent);
    Path folder = Objects.requireNonNull(copy.getParent());
    if (count > 0 && !Files.isDirectory(folder)) {
      createFoldersAbove(originalFolder, folder, count - 1);
      OutputAccess access =
          originalFolder.isEmpty()
              ? OutputAccess.OWNER
              : OutputAccess.forCopy(originalFolder.get(), folder);
      access.createFolder(folder);
    }
  }

  private static boolean isListed(Location target) {
    try {
      return Salvager.salvagesByListing(target);
    } catch (IOException e) {
      // Its salvage reports this, and the other targets must still be saved.
      return false;
    }
  }

  private static Path requireFree(Path out, Location place) throws IOException {
    Path folder = out.toAbsolutePath().getParent();
    if (folder == null || Files.exists(out, LinkOption.NOFOLLOW_LINKS)) {
      throw new Refusal(out + " exists, and salvage replaces nothing; give another name");
    } else if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw new Refusal(folder + " is not a folder that can be written to");
    }
    Path real = folder.toRealPath().resolve(out.getFileName());
    if (place.localPath().filter(real::startsWith).isPresent()) {
      throw new Refusal(
          out + " is within " + place + ", which salvage does not change; give a place outside it");
    }
    return real;
  }
}
