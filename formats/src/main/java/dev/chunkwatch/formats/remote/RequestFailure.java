package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import javax.net.ssl.SSLHandshakeException;

/** A request that failed. Its message is in our own words, as others' can quote a secret. */
final class RequestFailure extends IOException {
  private static final long serialVersionUID = 1;

  private final boolean temporary;
  private final long retryAfterMillis;

  RequestFailure(String message, boolean temporary) {
    this(message, temporary, 0);
  }

  RequestFailure(String message, boolean temporary, long retryAfterMillis) {
    super(message);
    this.retryAfterMillis = retryAfterMillis;
    this.temporary = temporary;
  }

  static RequestFailure of(Exception cause) {
    if (cause instanceof RequestFailure known) {
      return known;
    } else if (cause instanceof UnknownHostException) {
      return new RequestFailure("the server's name is not known", true);
    } else if (cause instanceof ConnectException) {
      return new RequestFailure("the server takes no connection", true);
    } else if (cause instanceof SocketTimeoutException) {
      return new RequestFailure("the server did not answer in time", true);
    } else if (cause instanceof SSLHandshakeException) {
      return new RequestFailure("TLS failed; is the server's certificate trusted?", true);
    } else if (cause instanceof IOException) {
      return new RequestFailure("the connection broke", true);
    }
    return new RequestFailure("the request failed: " + cause.getClass().getSimpleName(), false);
  }

  /** The pause that the server asked for. */
  long retryAfterMillis() {
    return retryAfterMillis;
  }

  /** Whether the same request may succeed later. */
  boolean isTemporary() {
    return temporary;
  }
}
