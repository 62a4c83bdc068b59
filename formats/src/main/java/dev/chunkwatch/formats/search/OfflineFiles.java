package dev.chunkwatch.formats.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Finds the files that were migrated to tape, without opening them: they have a size but no blocks.
 * Java does not give the number of blocks, so {@code stat} is asked.
 */
public final class OfflineFiles {
  /** A smaller file may be kept in its inode, and so have no blocks either. */
  private static final long MAX_INLINE_BYTES = 4096;

  private static final int FILES_PER_CALL = 200;

  private OfflineFiles() {}

  /** Takes files with their sizes. A file that is one hole from end to end also counts. */
  public static Set<Location> among(Map<Location, Long> sizes) {
    List<Location> large =
        sizes.entrySet().stream()
            .filter(file -> file.getValue() > MAX_INLINE_BYTES)
            .map(Map.Entry::getKey)
            .filter(file -> file.localPath().isPresent())
            .toList();
    Set<Location> offline = new HashSet<>();
    for (int from = 0; from < large.size(); from += FILES_PER_CALL) {
      offline.addAll(ask(large.subList(from, Math.min(large.size(), from + FILES_PER_CALL))));
    }
    return offline;
  }

  private static Collection<Location> ask(List<Location> files) {
    Map<String, Location> byPath =
        files.stream()
            .collect(Collectors.toMap(Location::toString, Function.identity(), (a, b) -> a));
    List<String> command = new ArrayList<>(List.of("stat", "-L", "-c", "%b %n", "--"));
    command.addAll(byPath.keySet());
    Set<String> lines;
    try (InputStream out =
        new ProcessBuilder(command)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start()
            .getInputStream()) {
      lines = new String(out.readAllBytes(), UTF_8).lines().collect(Collectors.toSet());
    } catch (IOException noStat) {
      return List.of();
    }
    // Lustre gives a released file one block, so that tar does not take it for a hole.
    byPath.keySet().removeIf(path -> !lines.contains("0 " + path) && !lines.contains("1 " + path));
    return byPath.values();
  }
}
