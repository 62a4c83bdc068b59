package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.TargetSearch;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One target, and where its result goes.
 *
 * @param inFolder whether it was found in a folder, whose structure is repeated under the output
 *     folder
 */
record SalvageTask(Path target, @Nullable Path out, boolean inFolder) {
  /**
   * Lists the targets under the argument. A bad input or output is refused before anything is
   * written.
   */
  static List<SalvageTask> plan(Path argument, @Nullable Path out) throws IOException {
    if (Files.notExists(argument) || argument.toString().isEmpty()) {
      throw new Refusal(argument + ": no such file or folder");
    } else if (!Files.isDirectory(argument) && !Files.isRegularFile(argument)) {
      throw new Refusal(argument + " is not a regular file");
    }
    Path path = argument.toRealPath();
    Path result = out == null ? null : requireFree(out, path);
    List<Path> targets = TargetSearch.under(path);
    if (targets.equals(List.of(path))) {
      return List.of(new SalvageTask(path, result, false));
    } else if (targets.isEmpty()) {
      throw new Refusal(argument + ": found no HDF5 or NetCDF file and no Zarr store");
    } else if (result == null) {
      throw new Refusal("name the folder to write with -o OUT");
    }
    List<SalvageTask> tasks = new ArrayList<>();
    for (Path target : targets) {

      tasks.add(
          new SalvageTask(
              target,
              result.resolve(path.relativize(target) + (isListed(target) ? ".json" : "")),
              true));
    }
    return tasks;
  }

  private static boolean isListed(Path target) {
    try {
      return Salvager.salvagesByListing(Location.of(target));
    } catch (IOException e) {
      // Its salvage reports this, and the other targets must still be saved.
      return false;
    }
  }

  private static Path requireFree(Path out, Path path) throws IOException {
    Path folder = out.toAbsolutePath().getParent();
    if (folder == null || Files.exists(out, LinkOption.NOFOLLOW_LINKS)) {
      throw new Refusal(out + " exists, and salvage replaces nothing; give another name");
    } else if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw new Refusal(folder + " is not a folder that can be written to");
    }
    Path real = folder.toRealPath().resolve(out.getFileName());
    if (real.startsWith(path)) {
      throw new Refusal(
          out + " is within " + path + ", which salvage does not change; give a place outside it");
    }
    return real;
  }
}
