package dev.chunkwatch.cli.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Where a real browser keeps the console's token, and where it sends it. */
class ConsoleSignInIT {
  private final ConsoleClient console = ConsoleClient.of(Site.shared().readyLine());
  private final List<String> receivedByNeighbour = new CopyOnWriteArrayList<>();

  @Test
  void theTokenOpensEveryPageOfTheConsoleAndReachesNoOtherPort() throws IOException {
    HttpServer neighbour = startNeighbour();
    try (Browser browser = new Browser()) {
      browser.open(console.origin() + "/jobs?q=x&token=wrong");
      browser.sees("#sign-in:not([hidden])", "The token is wrong", "console.token");
      browser.type(console.token(), Keys.ENTER);
      browser.sees("h1", "Jobs");
      assertThat(browser.address()).isEqualTo(console.origin() + "/jobs?q=x");

      browser.script("window.reloaded = false; location.reload()");
      Browser.patiently().until(() -> browser.script("return window.reloaded") == null);
      browser.sees("h1", "Jobs");
      browser.script("window.tab = open('/targets')");
      Browser.patiently()
          .until(() -> browser.script("return tab.document.title"), "Targets · Chunkwatch"::equals);
      browser.script("tab.close()");

      String other = "http://127.0.0.1:" + neighbour.getAddress().getPort();
      browser.script("location.href = '" + other + "/api/alerts'");
      browser.follow("body", "ticket");
      browser.sees("h1", "Alerts");
      browser.open(other + "/");
      assertThat(browser.script("return document.cookie + localStorage.length")).isEqualTo("0");
      assertThat(receivedByNeighbour)
          .hasSizeGreaterThan(1)
          .allSatisfy(
              request ->
                  assertThat(request)
                      .doesNotContainIgnoringCase(console.token(), "cookie", "authorization"));

      browser.open(console.origin() + "/?token=wrong");
      browser.sees("#sign-in", "The token is wrong");
      browser.open(console.origin() + "/health");
      browser.sees("h1", "Health");

      browser.script("localStorage.setItem('token', 'of-an-earlier-console')");
      browser.sees("#offline:not([hidden])", "The token is wrong");
    } finally {
      neighbour.stop(0);
    }
  }

  /** Another server on this host, which notes each request and links to the console. */
  private HttpServer startNeighbour() throws IOException {
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    byte[] page = ("<a href='" + console.origin() + "/alerts'>ticket</a>").getBytes(UTF_8);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            receivedByNeighbour.add(
                exchange.getRequestURI() + " " + exchange.getRequestHeaders().entrySet());
            exchange.getResponseHeaders().set("Content-Type", "text/html");
            exchange.sendResponseHeaders(200, page.length);
            exchange.getResponseBody().write(page);
          }
        });
    server.start();
    return server;
  }
}
