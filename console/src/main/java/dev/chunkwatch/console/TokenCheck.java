package dev.chunkwatch.console;

import dev.chunkwatch.console.pages.PageLayout;
import dev.chunkwatch.queries.access.Viewer;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HandlerType;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Admits only requests whose sender is proven, and no action that another site has caused.
 *
 * <p>A name that was rebound to this address gets nothing: a browser keeps the token for the origin
 * in the link. So the Host header needs no list, and tunnels and proxies work.
 */
final class TokenCheck {
  private static final Set<String> OPEN = Set.of("/healthz", "/readyz");
  private static final String VIEWER = "viewer";

  private final Credentials credentials;

  TokenCheck(Credentials credentials) {
    this.credentials = credentials;
  }

  /** Empty if the request was not admitted, or needed no token. */
  static Optional<Viewer> viewer(Context request) {
    return Optional.ofNullable(request.attribute(VIEWER));
  }

  static boolean isPage(Context request) {
    return !request.path().startsWith("/api/") && !request.path().equals("/metrics");
  }

  void admit(Context request) throws InterruptedException {
    request
        .header("Content-Security-Policy", PageLayout.POLICY)
        .header("X-Content-Type-Options", "nosniff")
        .header("Cross-Origin-Resource-Policy", "same-origin")
        .header("Cross-Origin-Opener-Policy", "same-origin")
        .header("Referrer-Policy", "same-origin")
        .header("Cache-Control", "no-store");
    if (OPEN.contains(request.path())) {
      return;
    }
    request.attribute(VIEWER, credentials.identify(request));
    if (!request.method().equals(HandlerType.GET) && !request.method().equals(HandlerType.HEAD)) {
      refuseOtherSites(request);
    }
  }

  /**
   * A proxy signs in whatever the browser sends, also for another site's page. So the browser must
   * say that the request is from this very origin, and it must be one that no form can send.
   */
  private static void refuseOtherSites(Context request) {
    String site = request.header("Sec-Fetch-Site");
    String origin = request.header("Origin");
    boolean ours =
        site != null
            ? site.equals("same-origin")
            : origin == null || origin.replaceFirst("^https?://", "").equals(request.host());
    if (!ours) {
      throw new ForbiddenResponse("an action is not taken for another site");
    }
    String type = Objects.requireNonNullElse(request.contentType(), "");
    if (!type.matches("(?i)application/json *(;.*)?")) {
      throw new ForbiddenResponse("an action needs Content-Type: application/json");
    }
  }
}
