package dev.chunkwatch.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.listing.LiveSite;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A real server that has not begun to follow Kafka, so that what gets in is answered with 503. */
class TokenCheckTest {
  private static final String TOKEN = "0123456789abcdef0123456789abcdef";
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private static Console console;

  @BeforeAll
  static void listen(@TempDir Path folder) throws IOException {
    KafkaCluster kafka = new KafkaCluster(Map.of(), Topics.DEFAULT);
    LiveSite site = new LiveSite(kafka, folder);
    console =
        new Console(
            kafka,
            site,
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            new Credentials(TOKEN, null, null),
            new Console.HostProcess(site::isReady, () -> "a_metric 1\n"));
  }

  @AfterAll
  static void stop() {
    console.close();
  }

  @Test
  void healthChecksAreOpen() throws Exception {
    assertThat(send(to("/healthz")).statusCode()).isEqualTo(200);
    assertThat(send(to("/readyz")).body()).isEqualTo("not ready\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"/", "/metrics", "/api/alerts", "/job", "/nowhere", "/healthz/../metrics"})
  void allElseNeedsTheWholeToken(String path) throws Exception {
    String almost = TOKEN.substring(1);

    assertThat(send(to(path)).statusCode()).isEqualTo(401);
    assertThat(send(to(path + "?token=")).statusCode()).isEqualTo(401);
    assertThat(send(to(path + "?token=" + almost)).statusCode()).isEqualTo(401);
    assertThat(send(to(path).header("Authorization", "Bearer " + almost)).statusCode())
        .isEqualTo(401);
    assertThat(
            send(to(path).header("Cookie", "chunkwatch-" + console.port() + "=" + TOKEN))
                .statusCode())
        .isEqualTo(401);
  }

  @Test
  void aPagesLinkSetsNoCookieAndItsTokenIsInNoOtherLink() throws Exception {
    var page = send(to("/targets?q=a%26b&token=" + TOKEN));

    assertThat(page.headers().firstValue("Set-Cookie")).isEmpty();
    assertThat(page.body()).contains("Reading the topics").doesNotContain(TOKEN);
    assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
        .contains("default-src 'none'", "frame-ancestors 'none'")
        .doesNotContain("unsafe");
  }

  @Test
  void aScriptSendsTheTokenEitherWayAndGetsNoCookie() throws Exception {
    var inLink = send(to("/metrics?token=" + TOKEN));
    var inHeader = send(to("/metrics").header("Authorization", "Bearer " + TOKEN));

    assertThat(inLink.body()).isEqualTo("a_metric 1\n").isEqualTo(inHeader.body());
    assertThat(inLink.headers().firstValue("Set-Cookie")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "Sec-Fetch-Site, cross-site, application/json, 403",
    "Sec-Fetch-Site, same-site, application/json, 403",
    "Origin, http://127.0.0.1:1, application/json, 403",
    "Origin, null, application/json, 403",
    "Accept, */*, text/plain, 403",
    "Accept, */*, application/x-www-form-urlencoded, 403",
    "Sec-Fetch-Site, same-origin, application/json, 503",
    "Origin, http://127.0.0.1:PORT, application/json, 503",
    "Accept, */*, application/json; charset=utf-8, 503"
  })
  void aBrowserActsOnlyFromThisOriginAndNeverByAForm(
      String header, String value, String type, int status) throws Exception {
    var action =
        to("/api/revalidate")
            .header("Authorization", "Bearer " + TOKEN)
            .header(header, value.replace("PORT", Integer.toString(console.port())))
            .header("Content-Type", type)
            .POST(BodyPublishers.ofString("{\"key\": \"target::/a\"}"));

    assertThat(send(action).statusCode()).isEqualTo(status);
  }

  @Test
  void aLinkCannotAct() throws Exception {
    assertThat(send(to("/api/revalidate?key=target::/a&token=" + TOKEN)).statusCode())
        .isEqualTo(405);
  }

  private static HttpRequest.Builder to(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + console.port() + path));
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return HTTP.send(request.build(), BodyHandlers.ofString());
  }
}
