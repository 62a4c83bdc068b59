package dev.chunkwatch.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.console.pages.Links;
import dev.chunkwatch.console.pages.PageLayout;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpStatus;
import io.javalin.http.UnauthorizedResponse;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Admits only requests that have the token, and no action that another site has caused.
 *
 * <p>A name that was rebound to this address gets nothing: a browser keeps the cookie for the name
 * in the link. So the Host header needs no list, and tunnels and proxies work.
 */
final class TokenCheck {
  private static final Set<String> OPEN = Set.of("/healthz", "/readyz");
  private static final String BEARER = "Bearer ";

  private final String token;

  TokenCheck(String token) {
    this.token = token;
  }

  static boolean isPage(Context request) {
    return !request.path().startsWith("/api/") && !request.path().equals("/metrics");
  }

  void admit(Context request) {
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
    boolean inLink = isToken(request.queryParam("token"));
    if (!inLink && !isToken(bearer(request)) && !isToken(request.cookie(cookieName(request)))) {
      request.header("WWW-Authenticate", "Bearer realm=\"chunkwatch\"");
      throw new UnauthorizedResponse("the token is missing or wrong");
    }
    if (!request.method().equals(HandlerType.GET) && !request.method().equals(HandlerType.HEAD)) {
      refuseOtherSites(request);
    } else if (inLink && isPage(request)) {
      exchangeForCookie(request);
    }
  }

  private boolean isToken(@Nullable String offered) {
    return offered != null && MessageDigest.isEqual(offered.getBytes(UTF_8), token.getBytes(UTF_8));
  }

  private static @Nullable String bearer(Context request) {
    String header = Objects.requireNonNullElse(request.header("Authorization"), "");
    return header.regionMatches(true, 0, BEARER, 0, BEARER.length())
        ? header.substring(BEARER.length()).strip()
        : null;
  }

  /** A host's ports share its cookies. This is the port that the browser sees, as in a tunnel. */
  private static String cookieName(Context request) {
    return "chunkwatch-" + request.req().getServerPort();
  }

  /**
   * Moves the token out of the address bar. The cookie is Lax, since a Strict one would not follow
   * a link from a ticket, and nothing that a link can reach changes anything.
   */
  private void exchangeForCookie(Context request) {
    String secure = "https".equals(request.header("X-Forwarded-Proto")) ? "; Secure" : "";
    String path = request.path().matches("/[a-z]*") ? request.path() : "/";
    request
        .header(
            "Set-Cookie",
            "%s=%s; Path=/; HttpOnly; SameSite=Lax%s".formatted(cookieName(request), token, secure))
        .header("Location", Links.to(path, Routes.query(request)))
        .status(HttpStatus.SEE_OTHER)
        .skipRemainingHandlers();
  }

  /**
   * To a cookie, another user's server on this host is the same site. So the browser must say that
   * the request is from this very origin, and it must be one that no form can send.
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
