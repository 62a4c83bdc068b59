package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.FileChangedException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URL;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Sends GET requests, and repeats those that may succeed later after ever longer random pauses. */
final class HttpClient {
  static final int CONNECTIONS = 64;

  private static final int MAX_ATTEMPTS = 8;
  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final long MAX_PAUSE_MILLIS = 20_000;
  private static final int CONNECT_TIMEOUT_MILLIS = 10_000;
  private static final int READ_TIMEOUT_MILLIS = 30_000;

  /** An attempt that fails after this long is the last. */
  private static final Duration MAX_RETRY_TIME = Duration.ofSeconds(60);

  /** When so many requests in a row have used up their attempts, the server counts as down. */
  private static final int FAILURES_UNTIL_DOWN = 2 * CONNECTIONS;

  private static final Duration DOWN_TIME = Duration.ofSeconds(30);

  /** One try at a request and its body. */
  interface Attempt<T> {
    T run() throws IOException;
  }

  private record Outage(int failures, long lastNanos, RequestFailure last) {}

  private final Proxies proxies;
  private final Map<ObjectStore, Outage> outages = new ConcurrentHashMap<>();

  HttpClient(Proxies proxies) {
    this.proxies = proxies;
    // The JDK would keep only five connections to a server open.
    System.getProperties().putIfAbsent("http.maxConnections", String.valueOf(2 * CONNECTIONS));
  }

  /** Before its first URL, Java searches every jar for a handler of such URLs. Nothing is sent. */
  static URL findUrlHandler() throws IOException {
    return URI.create("http://localhost").toURL();
  }

  /** Follows no redirect. */
  Response get(URI url, Map<String, String> headers) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection(proxies.of(url));
    connection.setInstanceFollowRedirects(false);
    connection.setConnectTimeout(CONNECT_TIMEOUT_MILLIS);
    connection.setReadTimeout(READ_TIMEOUT_MILLIS);
    connection.setRequestProperty("User-Agent", "chunkwatch");
    connection.setRequestProperty("Accept", "*/*");
    connection.setRequestProperty("Accept-Encoding", "identity");
    headers.forEach(connection::setRequestProperty);
    return new Response(connection.getResponseCode(), connection);
  }

  /** A server that is down is left alone for a while, or a million chunks would take weeks. */
  <T> T retrying(ObjectStore server, Attempt<T> attempt) throws IOException {
    long start = System.nanoTime();
    Outage outage = outages.get(server);
    if (outage != null
        && outage.failures() >= FAILURES_UNTIL_DOWN
        && start - outage.lastNanos() < DOWN_TIME.toNanos()) {
      throw outage.last();
    }
    // After a few requests have failed for good, the next get fewer attempts.
    int attempts =
        outage == null ? MAX_ATTEMPTS : Math.max(2, MAX_ATTEMPTS - 2 * outage.failures());
    for (int tried = 1; ; tried++) {
      try {
        T result = attempt.run();
        outages.remove(server);
        return result;
      } catch (NoSuchFileException | FileChangedException e) {
        throw e;
      } catch (IOException | RuntimeException e) {
        RequestFailure failure = RequestFailure.of(e);
        if (!failure.isTemporary()) {
          throw failure;
        }
        long now = System.nanoTime();
        if (tried >= attempts || now - start > MAX_RETRY_TIME.toNanos()) {
          outages.compute(
              server, (key, old) -> new Outage(old == null ? 1 : old.failures() + 1, now, failure));
          throw failure;
        }
        long longest = FIRST_PAUSE_MILLIS << tried;
        pause(Math.max(ThreadLocalRandom.current().nextLong(longest), failure.retryAfterMillis()));
      }
    }
  }

  private static void pause(long millis) throws InterruptedIOException {
    try {
      Thread.sleep(Math.min(millis, MAX_PAUSE_MILLIS));
    } catch (InterruptedException e) {
      throw Downloads.interrupted();
    }
  }
}
