package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.Location;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;

/** Turns what a user typed into a location. Never give it a name from an event or from a file. */
public final class Locations {
  private static final Pattern URL = Pattern.compile("(?i)[a-z][a-z0-9+]+://");

  /**
   * @param environment has the {@code AWS_*} variables
   * @param anonymous whether requests to S3 go unsigned
   */
  public Locations(Map<String, String> environment, boolean anonymous) {}

  public static boolean isUrl(String text) {
    return URL.matcher(text).lookingAt();
  }

  /**
   * Makes no request.
   *
   * @throws IllegalArgumentException with a message for the user, which holds no secret
   */
  public Location parse(String text) {
    if (isUrl(text)) {
      throw new IllegalArgumentException("URLs cannot be read");
    }
    return Location.of(Path.of(text));
  }
}
