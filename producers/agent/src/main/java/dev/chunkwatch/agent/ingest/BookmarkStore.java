package dev.chunkwatch.agent.ingest;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Stores how far each recording has been ingested into one Kafka cluster. Losing these costs only
 * time, since the monitor drops what it has seen.
 */
record BookmarkStore(Path folder) {
  private static final String VERSION = "1";

  /**
   * Where to resume a recording.
   *
   * @param identity tells the recording from an earlier one with the same file name
   * @param resumeAt an offset at which no journal is in progress
   * @param shippedUntil the time of day, in nanoseconds, before which nothing need be sent again
   * @param completeAt the file's length if all of it is ingested, or -1
   */
  record Bookmark(long identity, long resumeAt, long shippedUntil, long completeAt) {}

  Optional<Bookmark> load(String name) throws IOException {
    try {
      String[] words = Files.readString(folder.resolve(name)).strip().split(" ", -1);
      return Optional.of(words)
          .filter(all -> all.length == 5 && all[0].equals(VERSION))
          .map(
              all ->
                  new Bookmark(
                      Long.parseLong(all[1]),
                      Long.parseLong(all[2]),
                      Long.parseLong(all[3]),
                      Long.parseLong(all[4])));
    } catch (NoSuchFileException | NumberFormatException e) {
      return Optional.empty();
    }
  }

  void save(String name, Bookmark bookmark) throws IOException {
    String line =
        "%s %d %d %d %d\n"
            .formatted(
                VERSION,
                bookmark.identity(),
                bookmark.resumeAt(),
                bookmark.shippedUntil(),
                bookmark.completeAt());
    Path temporary = Files.createTempFile(Files.createDirectories(folder), "draft", "");
    Files.move(Files.writeString(temporary, line), folder.resolve(name), ATOMIC_MOVE);
  }
}
