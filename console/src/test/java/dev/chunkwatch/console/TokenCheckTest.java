package dev.chunkwatch.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.access.Operators;
import dev.chunkwatch.queries.access.PersonalTokens;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.listing.LiveSite;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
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
  private static final String SECRET = "the-secret-of-the-proxy";
  private static final PersonalTokens PERSONAL = new PersonalTokens("the key");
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
            new Credentials(TOKEN, PERSONAL, new TrustedProxy("X-User", SECRET, new Operators(""))),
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

  @Test
  void aPersonalTokenNamesItsUserUntilItExpires() throws Exception {
    Viewer ada = new Viewer("ada", false);
    String expired = PERSONAL.sign(ada, Instant.now().minusSeconds(1));
    String foreign = new PersonalTokens("another key").sign(ada, Instant.now().plusSeconds(600));

    assertThat(send(to("/jobs?token=" + tokenOf("ada"))).body())
        .contains("Signed in as ada")
        .doesNotContain("href='/health'");
    assertThat(send(to("/?token=" + expired)).body()).contains("has expired; run chunkwatch link");
    assertThat(send(to("/api/jobs?token=" + foreign)).body()).contains("the token is wrong");
    assertThat(send(to("/health?token=" + tokenOf("ada"))).statusCode()).isEqualTo(403);
    assertThat(send(to("/metrics?token=" + tokenOf("ada"))).statusCode()).isEqualTo(403);
  }

  @Test
  void aProxysHeaderCountsOnlyWithItsSecretAndOnlyOnce() throws Exception {
    var unproven = to("/metrics").header("X-User", "root");

    assertThat(send(unproven).statusCode()).isEqualTo(401);
    assertThat(send(unproven.header(TrustedProxy.SECRET_HEADER, "guess")).body())
        .contains("--proxy-secret-file");
    assertThat(send(proxied()).statusCode()).isEqualTo(401);
    assertThat(send(proxied().header("X-User", "root")).statusCode()).isEqualTo(200);
    assertThat(send(proxied().header("X-User", "ada")).statusCode()).isEqualTo(403);
    assertThat(send(proxied().headers("X-User", "root", "X-User", "ada")).statusCode())
        .isEqualTo(401);
  }

  @ParameterizedTest
  @CsvSource({
    "alerts?usr=ada, 'takes job, user, cluster'",
    "report?group=user, 'takes by, job'",
    "overview?user=, takes none",
    "target?path=/a, takes key",
    "jobs?state=failed&state=lost, more than once"
  })
  void theApiRefusesAParameterThatItWouldIgnore(String route, String help) throws Exception {
    var answer = send(to("/api/" + route + "&token=" + TOKEN));

    assertThat(answer.statusCode()).isEqualTo(400);
    assertThat(answer.body()).contains(help);
  }

  @Test
  void theApiRefusesAParameterThatItCannotDecode() throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), console.port())) {
      String request = "GET /api/alerts?path=/100%&token=" + TOKEN + " HTTP/1.0\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(UTF_8));

      assertThat(socket.getInputStream()).asString(UTF_8).contains(" 400 ", "write %25");
    }
  }

  @Test
  void oneUsersStalledRequestsHoldUpNobodyElse() throws Exception {
    String head =
        "POST /api/resolve?token=%s HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{"
            .formatted(tokenOf("eve"));
    List<Socket> stalled = new ArrayList<>();
    try {
      for (int count = 0; count <= RequestLimit.MAX_OPEN; count++) {
        stalled.add(new Socket(InetAddress.getLoopbackAddress(), console.port()));
        stalled.get(count).getOutputStream().write(head.getBytes(UTF_8));
      }
      await().until(() -> anyHasAnAnswer(stalled));

      assertThat(send(to("/?token=" + tokenOf("eve"))).statusCode()).isEqualTo(429);
      assertThat(send(to("/?token=" + tokenOf("bob"))).statusCode()).isEqualTo(200);
    } finally {
      for (Socket socket : stalled) {
        socket.close();
      }
    }
    await().until(() -> send(to("/?token=" + tokenOf("eve"))).statusCode() == 200);
    for (int count = 0; count <= RequestLimit.MAX_OPEN; count++) {
      assertThat(send(to("/nowhere?token=" + tokenOf("eve"))).statusCode()).isEqualTo(404);
    }
  }

  private static boolean anyHasAnAnswer(List<Socket> sockets) throws IOException {
    for (Socket socket : sockets) {
      if (socket.getInputStream().available() > 0) {
        return true;
      }
    }
    return false;
  }

  private static String tokenOf(String user) {
    return PERSONAL.sign(new Viewer(user, false), Instant.now().plusSeconds(600));
  }

  private static HttpRequest.Builder proxied() {
    return to("/metrics").header(TrustedProxy.SECRET_HEADER, SECRET);
  }

  private static HttpRequest.Builder to(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + console.port() + path));
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return HTTP.send(request.build(), BodyHandlers.ofString());
  }
}
