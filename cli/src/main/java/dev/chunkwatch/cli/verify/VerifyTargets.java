package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.TargetSearch;
import dev.chunkwatch.formats.remote.Locations;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The targets that a command line names, and the files that the search for them passed over. */
final class VerifyTargets {
  private final Set<Location> all = new LinkedHashSet<>();
  private final List<Location> emptyFolders = new ArrayList<>();
  private final List<String> searched = new ArrayList<>();
  private final Set<Location> others = new LinkedHashSet<>();
  private final Set<Location> offline = new LinkedHashSet<>();
  private final String base;
  private final boolean single;
  private long skipped;

  /** Only a manifest needs the other files themselves, of which there may be millions. */
  VerifyTargets(List<Location> places, boolean keepOthers) {
    String common = places.isEmpty() ? "" : Addresses.of(places.get(0));
    for (Location place : places) {
      List<Location> found =
          TargetSearch.under(
              place,
              (file, onTape) -> {
                skipped++;
                if (onTape) {
                  offline.add(file);
                }
                if (keepOthers) {
                  others.add(file);
                }
              });
      all.addAll(found);
      if (!found.equals(List.of(place))) {
        searched.add(Addresses.of(place));
      }
      if (found.isEmpty()) {
        emptyFolders.add(place);
      }
      while (!Addresses.holds(common, Addresses.of(place))) {
        common = Addresses.parent(common);
      }
    }
    others.removeAll(all);
    offline.removeAll(all);
    single = all.stream().map(Addresses::of).anyMatch(common::equals);
    base = single ? Addresses.parent(common) : common;
  }

  /** For local paths, each of which must exist. */
  static VerifyTargets find(List<Path> arguments) throws IOException {
    List<Location> places = new ArrayList<>();
    for (Path argument : arguments) {
      places.add(existing(locate(argument)));
    }
    return new VerifyTargets(places, false);
  }

  /** The place that a path or a URL names. */
  static Location locate(String argument, Locations locations) throws IOException {
    try {
      return Locations.isUrl(argument) ? locations.parse(argument) : locate(Path.of(argument));
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
  }

  /** Dropping ".." from the text alone is wrong after a link. */
  private static Location locate(Path path) throws IOException {
    if (path.toString().isEmpty()) {
      throw new Refusal(": no such file or folder");
    }
    Path absolute = path.toAbsolutePath();
    for (Path name : absolute) {
      if (name.toString().equals("..")) {
        return Location.of(isMissing(Location.of(absolute)) ? absolute : absolute.toRealPath());
      }
    }
    return Location.of(absolute.normalize());
  }

  static Location existing(Location place) {
    if (isMissing(place)) {
      throw new Refusal(place + ": no such file or folder");
    }
    return place;
  }

  /** What cannot be reached is not known to be missing, and gets a verdict that says why. */
  static boolean isMissing(Location place) {
    try {
      place.entry();
      return false;
    } catch (IOException e) {
      return e instanceof NoSuchFileException;
    }
  }

  /** Each once. */
  List<Location> all() {
    return List.copyOf(all);
  }

  /** Those of them that are in the local file system. */
  List<Path> localPaths() {
    return all.stream().flatMap(target -> target.localPath().stream()).toList();
  }

  /** The files that are no targets, if they were kept. */
  List<Location> others() {
    return List.copyOf(others);
  }

  /** Makes a target of one of the other files. */
  void include(Location other) {
    others.remove(other);
    offline.remove(other);
    all.add(other);
    skipped--;
  }

  boolean isOffline(Location other) {
    return offline.contains(other);
  }

  /** How many files are no targets. */
  long skipped() {
    return skipped;
  }

  /** The deepest folder that holds all the paths; manifests name files relative to it. */
  String base() {
    return base;
  }

  /** Whether the command line names one target, and no folder to search. */
  boolean single() {
    return single;
  }

  /** Whether the command line names a folder to search. */
  boolean searched() {
    return !searched.isEmpty();
  }

  /** Whether an address is in one of the folders that were searched. */
  boolean covers(String address) {
    return searched.stream().anyMatch(folder -> Addresses.holds(folder, address));
  }

  /** Refuses if there is nothing to check, and otherwise mentions the folders that had nothing. */
  void requireSome(Terminal errors) {
    String nothing = ": found no HDF5 or NetCDF file and no Zarr store";
    if (all.isEmpty()) {
      throw new Refusal(emptyFolders.get(0) + nothing);
    }
    emptyFolders.forEach(folder -> errors.line("chunkwatch: " + Terminal.escape(folder + nothing)));
  }

  void mentionOffline(Terminal errors) {
    if (!offline.isEmpty()) {
      errors.line(
          "chunkwatch: did not open %s with no blocks on disk (on tape, or all holes), such as %s; name a file to check it"
              .formatted(
                  Units.count(offline.size(), "file"),
                  Terminal.escape(offline.iterator().next().toString())));
    }
  }
}
