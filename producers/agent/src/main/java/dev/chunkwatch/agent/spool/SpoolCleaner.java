package dev.chunkwatch.agent.spool;

import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the files other than journals that ended jobs leave in a spool. The caller must hold the
 * spool's lock.
 */
public final class SpoolCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(SpoolCleaner.class);

  private static final Pattern ROLL =
      Pattern.compile("([0-9a-f]+)-([0-9]{1,9})" + Pattern.quote(Spool.ROLL_SUFFIX) + ".*");

  private SpoolCleaner() {}

  /** Deletes the {@link Spool#ROLL_SUFFIX roll files} of runs that have ended and are shipped. */
  public static void deleteRolls(Spool spool) {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(spool.folder())) {
      Set<String> unshipped =
          spool.journals().keySet().stream().map(SpoolCleaner::rollOf).collect(Collectors.toSet());
      for (Path file : files) {
        Matcher roll = ROLL.matcher(file.getFileName().toString());
        if (roll.matches()
            && !unshipped.contains(roll.group(1) + "-" + roll.group(2))
            && ProcessStat.hasEnded(Long.parseLong(roll.group(2)))) {
          Spool.discard(file);
        }
      }
    } catch (IOException e) {
      LOG.debug("rolls stay in {}", spool.folder(), e);
    }
  }

  /** Removes a part of a spool, unless it still holds a journal. */
  public static void removeIfShipped(Spool part) throws IOException {
    try (Stream<Path> listing = Files.list(part.folder())) {
      // List before checking, so that no file of a run that begins just now is deleted.
      List<Path> files = listing.toList();
      if (part.journals().isEmpty()) {
        for (Path file : files) {
          Files.deleteIfExists(file);
        }
        Files.delete(part.folder());
      }
    } catch (DirectoryNotEmptyException | NoSuchFileException e) {
      LOG.debug("{} is in use again, or gone", part.folder());
    }
  }

  private static String rollOf(JournalName journal) {
    return journal.run() + "-" + journal.pid();
  }
}
