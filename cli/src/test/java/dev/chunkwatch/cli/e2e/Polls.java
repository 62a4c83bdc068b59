package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.awaitility.core.ThrowingRunnable;

/** Waiting on servers that a test has started. */
final class Polls {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private Polls() {}

  /** A server that does not listen yet, or a file that is not there yet, is waited for too. */
  static void until(ThrowingRunnable assertion) {
    await()
        .atMost(Site.TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(200))
        .ignoreExceptionsInstanceOf(IOException.class)
        .untilAsserted(assertion);
  }

  static String get(String url) throws IOException, InterruptedException {
    HttpRequest request = HttpRequest.newBuilder(URI.create(url)).timeout(Site.TIMEOUT).build();
    return HTTP.send(request, HttpResponse.BodyHandlers.ofString()).body();
  }

  /** The address in a role's ready line. */
  static String link(Command.Running role) {
    until(() -> assertThat(role.out().contains("\n") || !role.process().isAlive()).isTrue());
    assertThat(role.out()).as(role.err()).startsWith("ready http=");
    return role.out().strip().substring("ready http=".length());
  }
}
