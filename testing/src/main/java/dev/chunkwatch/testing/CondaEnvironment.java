package dev.chunkwatch.testing;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;

/**
 * Programs from conda-forge. They are installed from a checked-in environment file on first use,
 * and kept in the user's cache folder under a hash of that file.
 */
public record CondaEnvironment(String definition) {
  /** A program of this environment, such as {@code h5dump}. */
  public synchronized Path program(String name) {
    try {
      return prefix().resolve("bin").resolve(name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path prefix() throws IOException {
    Path file = Project.file(definition);
    Path prefix = cache().resolve(hash(file));
    Path complete = prefix.resolve(".complete");
    if (Files.exists(complete)) {
      return prefix;
    }
    Optional<Path> tool = Project.findProgram("micromamba").or(() -> Project.findProgram("conda"));
    Project.require(tool.isPresent(), "making " + definition + " needs micromamba or conda");
    Files.createDirectories(prefix.getParent());
    try (FileChannel lock = FileChannel.open(Path.of(prefix + ".lock"), CREATE, WRITE)) {
      lock.lock();
      if (!Files.exists(complete)) {
        Command.of("rm", "-rf", prefix).output();
        Command.of(tool.orElseThrow(), "env", "create", "-q", "-y", "-p", prefix, "-f", file)
            .within(Duration.ofMinutes(15))
            .output();
        Files.createFile(complete);
      }
    }
    return prefix;
  }

  private static Path cache() {
    String home = System.getProperty("user.home") + "/.cache";
    return Path.of(System.getenv().getOrDefault("XDG_CACHE_HOME", home), "chunkwatch", "envs");
  }

  private static String hash(Path file) throws IOException {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file));
      return HexFormat.of().formatHex(hash, 0, 6);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }
}
