package dev.chunkwatch.cli.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.cli.config.Environment;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.zip.CRC32C;

/**
 * Reads the notes that {@code run} leaves when it cannot watch, which the log never hears of.
 *
 * <p>They are in {@code unwatched}, inside {@code CHUNKWATCH_DATA} or else beside the hosts' data
 * folders, where a login node sees those of compute nodes. A note's name begins with the CRC32C of
 * the job's name. Its lines are the attempt, the job's name and the reason.
 */
final class UnwatchedRuns {
  private static final String FOLDER = "unwatched";

  private UnwatchedRuns() {}

  /** Why the latest attempts at the tasks of one of this user's jobs were not watched. */
  static SortedSet<String> reasons(String job) throws IOException {
    Path data = Environment.dataFolder();
    boolean named = Environment.variable("CHUNKWATCH_DATA").isPresent();
    CRC32C checksum = new CRC32C();
    checksum.update(job.getBytes(UTF_8));
    SortedSet<String> reasons = new TreeSet<>();
    try (DirectoryStream<Path> notes =
        Files.newDirectoryStream(
            named ? data.resolve(FOLDER) : data.resolveSibling(FOLDER),
            "%08x-*".formatted(checksum.getValue()))) {
      for (Path note : notes) {
        List<String> lines = new String(Files.readAllBytes(note), UTF_8).lines().toList();
        if (lines.size() < 3) {
          reasons.add("the disk was too full to note why");
        } else if (lines.get(1).equals(job)) {
          reasons.add(lines.get(2));
        }
      }
    } catch (NoSuchFileException | NotDirectoryException e) {
      return reasons;
    }
    return reasons;
  }
}
