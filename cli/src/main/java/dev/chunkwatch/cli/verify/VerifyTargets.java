package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.TargetSearch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * The targets that a command line names.
 *
 * @param all absolute, each once
 * @param base the deepest folder that holds all the paths; manifests name targets relative to it
 * @param single whether the command line names one target, and no folder to search
 * @param emptyFolders the folders in which nothing was found
 */
record VerifyTargets(List<Path> all, Path base, boolean single, List<Path> emptyFolders) {
  static VerifyTargets find(List<Path> arguments) throws IOException {
    List<Path> paths = new ArrayList<>();
    for (Path argument : arguments) {
      if (Files.notExists(argument) || argument.toString().isEmpty()) {
        throw new Refusal(argument + ": no such file or folder");
      }
      paths.add(absolute(argument));
    }
    Set<Path> all = new LinkedHashSet<>();
    List<Path> emptyFolders = new ArrayList<>();
    Path base = paths.get(0);
    for (Path path : paths) {
      List<Path> found = TargetSearch.under(path);
      all.addAll(found);
      if (found.isEmpty()) {
        emptyFolders.add(path);
      }
      while (!path.startsWith(base)) {
        base = parent(base);
      }
    }
    boolean single = all.contains(base);
    return new VerifyTargets(List.copyOf(all), single ? parent(base) : base, single, emptyFolders);
  }

  /** Refuses if there is nothing to check, and otherwise mentions the folders that had nothing. */
  void requireSome(Terminal errors) {
    String nothing = ": found no HDF5 or NetCDF file and no Zarr store";
    if (all.isEmpty()) {
      throw new Refusal(emptyFolders.get(0) + nothing);
    }
    emptyFolders.forEach(folder -> errors.line("chunkwatch: " + Terminal.escape(folder + nothing)));
  }

  String nameOf(Path target) {
    return base.relativize(target).toString();
  }

  /** Dropping ".." from the text alone is wrong after a link. */
  private static Path absolute(Path path) throws IOException {
    Path absolute = path.toAbsolutePath();
    for (Path name : absolute) {
      if (name.toString().equals("..")) {
        return absolute.toRealPath();
      }
    }
    return absolute.normalize();
  }

  private static Path parent(Path path) {
    return Objects.requireNonNullElse(path.getParent(), path);
  }
}
