package dev.chunkwatch.console;

import dev.chunkwatch.queries.access.Operators;
import dev.chunkwatch.queries.access.Viewer;
import io.javalin.http.Context;
import io.javalin.http.UnauthorizedResponse;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A proxy that signs users in and names them in a header. It proves itself with a secret, since any
 * user of the host can reach the console's port.
 */
public final class TrustedProxy {
  public static final String SECRET_HEADER = "X-Chunkwatch-Proxy-Secret";

  private final String userHeader;
  private final String secret;
  private final Operators operators;

  public TrustedProxy(String userHeader, String secret, Operators operators) {
    this.userHeader = userHeader;
    this.secret = secret;
    this.operators = operators;
  }

  /** Empty unless the request is the proxy's and names a user. */
  Optional<Viewer> viewer(Context request) throws InterruptedException {
    List<String> names = Collections.list(request.req().getHeaders(userHeader));
    if (!Credentials.matches(request.header(SECRET_HEADER), secret)
        || names.stream().allMatch(String::isBlank)) {
      return Optional.empty();
    }
    // A proxy that adds its header to the client's would let the client choose.
    if (names.size() > 1 || !names.get(0).matches("[^\\p{Cntrl},]{1,100}")) {
      throw new UnauthorizedResponse(
          "the header %s must hold one user name; have the proxy replace it, not add to it"
              .formatted(userHeader));
    }
    return Optional.of(operators.viewer(names.get(0)));
  }

  /** Whether a request claims to be the proxy's, rightly or not. */
  boolean isClaimed(Context request) {
    return request.header(userHeader) != null || request.header(SECRET_HEADER) != null;
  }

  String describeHeaders() {
    return "a proxy must send the user's name in %s, and the secret of --proxy-secret-file in %s"
        .formatted(userHeader, SECRET_HEADER);
  }
}
