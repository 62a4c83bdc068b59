package dev.chunkwatch.cli.verify;

import dev.chunkwatch.formats.TargetSearch;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Orders targets by when they were last written. A store is as new as its newest file. */
final class NewestFirst {
  private static final Pattern NUMBER = Pattern.compile("\\d+");
  private static final int NUMBER_WIDTH = 20;

  private NewestFirst() {}

  /** Some file systems keep whole seconds, so of equals the one with the higher number is first. */
  static List<Location> sort(List<Location> targets) {
    Map<Location, Instant> times = new HashMap<>();
    Comparator<Location> byTime =
        Comparator.comparing(
            target -> times.computeIfAbsent(target, place -> modified(place, new HashSet<>())));
    return targets.stream()
        .sorted(byTime.thenComparing(NewestFirst::withPaddedNumbers).reversed())
        .toList();
  }

  private static Instant modified(Location place, Set<Object> visited) {
    Instant newest = Instant.MIN;
    try {
      if (!(place.entry() instanceof StorageEntry.Folder folder)) {
        return place.modified().orElse(newest);
      } else if (visited.add(folder.identity())) {
        for (Location child : TargetSearch.children(place, folder)) {
          Instant time = modified(child, visited);
          newest = time.isAfter(newest) ? time : newest;
        }
      }
    } catch (IOException e) {
      // The check of the target reports this.
    }
    return newest;
  }

  private static String withPaddedNumbers(Location target) {
    return NUMBER
        .matcher(target.toString())
        .replaceAll(
            number ->
                "0".repeat(Math.max(0, NUMBER_WIDTH - number.group().length())) + number.group());
  }
}
