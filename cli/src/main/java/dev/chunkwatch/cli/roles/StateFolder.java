package dev.chunkwatch.cli.roles;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.journal.ProcessStat;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A locked folder for a monitor's state or a console's index. Kafka has the original, so the folder
 * may be deleted.
 */
record StateFolder(Path path, FileLock lock) {

  /** The folder that is named, or else the first free {@code ROLE-N} in the data folder. */
  static StateFolder claim(String role, @Nullable Path named) throws IOException {
    if (named != null) {
      return tryClaim(role, named)
          .orElseThrow(
              () -> new Refusal(named + " has a " + role + " already; give --state another"));
    }
    Optional<StateFolder> claimed = Optional.empty();
    for (int number = 1; claimed.isEmpty(); number++) {
      claimed = tryClaim(role, Environment.dataFolder().resolve(role + "-" + number));
    }
    return claimed.get();
  }

  /** The monitor's name in its group: with the same folder, it gets its partitions back at once. */
  String instance() throws IOException {
    Path file = path.resolve("instance");
    if (!Files.exists(file) || Files.size(file) == 0) {
      Files.writeString(file, UUID.randomUUID().toString().substring(0, 8));
    }
    // With the host's name, since a folder may have come with a copied disk image.
    String name = ProcessStat.hostName() + "-" + Files.readString(file).strip();
    return name.replaceAll("[^A-Za-z0-9._-]", "_");
  }

  private static Optional<StateFolder> tryClaim(String role, Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      if (Files.exists(path)) {
        throw new Refusal(path + " is not a folder; give --state another");
      }
      Files.createDirectories(
          path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
    FileChannel channel = FileChannel.open(path.resolve(role + ".lock"), CREATE, WRITE);
    FileLock lock = channel.tryLock();
    if (lock == null) {
      channel.close();
      return Optional.empty();
    }
    return Optional.of(new StateFolder(path.toAbsolutePath(), lock));
  }
}
