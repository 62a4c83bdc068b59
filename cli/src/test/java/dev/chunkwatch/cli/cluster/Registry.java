package dev.chunkwatch.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A real Apicurio registry, behind a front that adds TLS and a login and can be out of order. */
final class Registry implements AutoCloseable {
  static final String LOGIN = "chunkwatch:s3cret:with@signs";

  /** Straight to the server. */
  final String direct = "http://127.0.0.1:" + Deployment.freePort() + "/apis/ccompat/v6";

  /** What the front has been asked. */
  final List<String> requests = new CopyOnWriteArrayList<>();

  volatile boolean outOfOrder;

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final HttpsServer front;
  private final Path certificate;

  Registry(Deployment site, SecureBroker broker) throws Exception {
    certificate = broker.certificate;
    Command apicurio =
        Command.of(Brokers.jdk("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
            .with(
                "-Dquarkus.http.host=127.0.0.1",
                "-Dquarkus.http.port=" + URI.create(direct).getPort())
            .with(
                "-jar",
                Project.file("cli/target/registry/apicurio-registry-app-2.3.1.Final-runner.jar"));
    site.own(new Server("registry", apicurio.in(site.root)));

    char[] password = SecureBroker.STORE_PASSWORD.toCharArray();
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(KeyStore.getInstance(broker.keys.toFile(), password), password);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    front = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    front.setHttpsConfigurator(new HttpsConfigurator(tls));
    front.createContext("/", this::pass);
    front.start();
  }

  String url() {
    return "https://127.0.0.1:" + front.getAddress().getPort();
  }

  /** The lines for a client file. */
  String clientLines() {
    return """
    schema.registry.url=%s
    basic.auth.user.info=%s
    schema.registry.ssl.truststore.type=PEM
    schema.registry.ssl.truststore.location=%s
    """
        .formatted(url(), LOGIN, certificate);
  }

  String subjects() throws IOException {
    return Deployment.get(direct + "/subjects");
  }

  @Override
  public void close() {
    front.stop(0);
  }

  private void pass(HttpExchange exchange) throws IOException {
    try (exchange) {
      requests.add(exchange.getRequestMethod() + " " + exchange.getRequestURI());
      byte[] body = exchange.getRequestBody().readAllBytes();
      String login = "Basic " + Base64.getEncoder().encodeToString(LOGIN.getBytes(UTF_8));
      if (outOfOrder || !login.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
        exchange.sendResponseHeaders(outOfOrder ? 503 : 401, -1);
        return;
      }
      var request =
          HttpRequest.newBuilder(URI.create(direct + exchange.getRequestURI()))
              .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
      for (String name : List.of("Accept", "Content-Type")) {
        exchange
            .getRequestHeaders()
            .getOrDefault(name, List.of())
            .forEach(v -> request.header(name, v));
      }
      var response = client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
      exchange.sendResponseHeaders(response.statusCode(), response.body().length);
      exchange.getResponseBody().write(response.body());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
