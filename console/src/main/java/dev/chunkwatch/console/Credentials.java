package dev.chunkwatch.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.queries.access.PersonalTokens;
import dev.chunkwatch.queries.access.Viewer;
import io.javalin.http.Context;
import io.javalin.http.UnauthorizedResponse;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells who sent a request, from a proxy's header, the console's own token or a personal one. */
public final class Credentials {
  private static final String BEARER = "Bearer ";

  private final String ownToken;
  private final @Nullable PersonalTokens personal;
  private final @Nullable TrustedProxy proxy;

  public Credentials(
      String ownToken, @Nullable PersonalTokens personal, @Nullable TrustedProxy proxy) {
    this.ownToken = ownToken;
    this.personal = personal;
    this.proxy = proxy;
  }

  /**
   * The proxy's word comes first, since it may send a bearer token of its own.
   *
   * @throws UnauthorizedResponse with what is wrong and what to do
   */
  Viewer identify(Context request) throws InterruptedException {
    Optional<Viewer> named = proxy == null ? Optional.empty() : proxy.viewer(request);
    return named
        .or(() -> holder(request, Instant.now()))
        .orElseThrow(() -> new UnauthorizedResponse(whyRefused(request)));
  }

  /** Takes as long for a near miss as for any other. */
  static boolean matches(@Nullable String offered, String secret) {
    return offered != null
        && MessageDigest.isEqual(offered.getBytes(UTF_8), secret.getBytes(UTF_8));
  }

  private Optional<Viewer> holder(Context request, Instant now) {
    return tokens(request).flatMap(token -> holder(token, now).stream()).findFirst();
  }

  private Optional<Viewer> holder(String token, Instant now) {
    if (matches(token, ownToken)) {
      return Optional.of(Viewer.NAMELESS_OPERATOR);
    }
    return personal == null ? Optional.empty() : personal.verify(token, now);
  }

  private String whyRefused(Context request) {
    if (holder(request, Instant.EPOCH).isPresent()) {
      return "the token has expired; run chunkwatch link for a new one";
    }
    boolean missing = tokens(request).findAny().isEmpty();
    if (missing && proxy != null && proxy.isClaimed(request)) {
      return "the token is missing, and " + proxy.describeHeaders();
    }
    return (missing ? "the token is missing; " : "the token is wrong; ")
        + (personal == null ? "" : "run chunkwatch link to get a link of your own, or ")
        + "open the link that chunkwatch up or chunkwatch console printed; that token is in its"
        + " --token-file, by default console.token in the data folder";
  }

  private static Stream<String> tokens(Context request) {
    String header = Objects.requireNonNullElse(request.header("Authorization"), "");
    boolean bearer = header.regionMatches(true, 0, BEARER, 0, BEARER.length());
    return Stream.of(
            Objects.requireNonNullElse(request.queryParam("token"), ""),
            bearer ? header.substring(BEARER.length()) : "")
        .map(String::strip)
        .filter(token -> !token.isEmpty());
  }
}
