package dev.chunkwatch.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** The checkout under test and the machine it is tested on. */
public final class Project {
  private Project() {}

  /** A file of the checkout, given relative to its root. */
  public static Path file(String relative) {
    return Path.of(System.getProperty("chunkwatch.root")).resolve(relative);
  }

  /** Finds a program on the PATH. */
  public static Optional<Path> findProgram(String name) {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(folder -> Path.of(folder, name))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** A program that the calling test cannot do without; see {@link #require}. */
  public static Path program(String name) {
    Optional<Path> program = findProgram(name);
    require(program.isPresent(), name + " is not on the PATH");
    return program.orElseThrow();
  }

  /** Skips the calling test when something is not available, or under CI fails it. */
  public static void require(boolean available, String otherwise) {
    if (!available && "true".equals(System.getenv("CI"))) {
      throw new AssertionError(otherwise + ", and CI skips no test for that");
    }
    assumeTrue(available, otherwise);
  }
}
