package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.queries.access.PersonalTokens;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;

/** Makes personal links. It reads the key each time, so a new one needs no restart. */
record ConsoleLinks(Settings settings) implements Function<Viewer, String> {
  private static final Duration VALIDITY = Duration.ofHours(12);

  @Override
  public String apply(Viewer viewer) {
    String url = settings.get(Configuration.CONSOLE_URL);
    String keyFile = settings.get(PersonalTokens.KEY_FILE);
    // A key that was made here would not be the console's.
    if (url.isEmpty() || keyFile.isEmpty() || !Files.exists(Path.of(keyFile))) {
      throw new QueryException(
          "this node gives no links; an administrator must set console.url, and console.key-file"
              + " to a copy of the console's key");
    }
    try {
      PersonalTokens tokens = new PersonalTokens(TokenFile.read(Path.of(keyFile)));
      return url.replaceFirst("/+$", "")
          + "/?token="
          + tokens.sign(viewer, Instant.now().plus(VALIDITY));
    } catch (IOException | Refusal e) {
      throw new QueryException("the site's agent cannot use its key: " + e.getMessage(), e);
    }
  }
}
