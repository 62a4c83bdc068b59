package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.console.Credentials;
import dev.chunkwatch.console.TrustedProxy;
import dev.chunkwatch.queries.access.Operators;
import dev.chunkwatch.queries.access.PersonalTokens;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The ways in which users sign in to a console, besides its own token. */
public final class SignInOptions {
  @Option(
      names = "--user-header",
      paramLabel = "NAME",
      description = "The header in which a trusted proxy names the user, such as X-Remote-User.")
  private @Nullable String userHeader;

  @Option(
      names = "--proxy-secret-file",
      paramLabel = "FILE",
      description =
          "Holds the secret that this proxy sends in "
              + TrustedProxy.SECRET_HEADER
              + ", and is made if need be.")
  private @Nullable Path secretFile;

  /** Also accepts personal links if {@code console.key-file} is set, and makes it if need be. */
  public Credentials credentials(String token, Settings settings) throws IOException {
    String keyFile = settings.get(PersonalTokens.KEY_FILE);
    PersonalTokens personal =
        keyFile.isEmpty() ? null : new PersonalTokens(TokenFile.read(Path.of(keyFile)));
    return new Credentials(token, personal, proxy(settings));
  }

  private @Nullable TrustedProxy proxy(Settings settings) throws IOException {
    if (userHeader == null && secretFile == null) {
      return null;
    } else if (userHeader == null || secretFile == null) {
      throw new Refusal(
          "give both --user-header and --proxy-secret-file: without the secret, any user of this"
              + " host could send the header");
    } else if (!userHeader.matches("[\\w-]+")) {
      throw new Refusal(
          "--user-header: '" + userHeader + "' is not a header's name, such as X-Remote-User");
    }
    Operators operators = new Operators(settings.get(Operators.GROUP));
    return new TrustedProxy(userHeader, TokenFile.read(secretFile), operators);
  }
}
