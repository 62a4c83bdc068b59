package dev.chunkwatch.revalidator.rights;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A user's ids on this host. The first group is the primary one. */
public record UnixUser(int uid, List<Integer> groups) {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /**
   * Asks the host's name service. Empty if it does not know the user, or does not answer. A number
   * that has no name is a user without groups.
   */
  public static Optional<UnixUser> named(String name) throws InterruptedException {
    List<Integer> uid = id("-u", name);
    if (uid.size() == 1) {
      return Optional.of(new UnixUser(uid.get(0), id("-G", name)));
    }
    return name.matches("[0-9]{1,9}")
        ? Optional.of(new UnixUser(Integer.parseInt(name), List.of()))
        : Optional.empty();
  }

  private static List<Integer> id(String option, String name) throws InterruptedException {
    try {
      Process id =
          new ProcessBuilder("id", option, "--", name)
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      try {
        if (!id.waitFor(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS) || id.exitValue() != 0) {
          return List.of();
        }
        String numbers = new String(id.getInputStream().readAllBytes(), StandardCharsets.US_ASCII);
        return Stream.of(numbers.strip().split(" ")).map(Integer::parseUnsignedInt).toList();
      } finally {
        id.destroyForcibly();
      }
    } catch (IOException | NumberFormatException e) {
      return List.of();
    }
  }
}
