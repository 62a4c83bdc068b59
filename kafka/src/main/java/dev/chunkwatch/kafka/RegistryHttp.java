package dev.chunkwatch.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.chunkwatch.kafka.SchemaRegistry.Unavailable;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/** HTTP calls to a schema registry, configured by the same keys as Confluent's clients. */
final class RegistryHttp {
  private static final String PREFIX = "schema.registry.";
  private static final String LOGIN = "basic.auth.user.info";
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final ObjectMapper JSON = new ObjectMapper();

  private static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final RetryPolicy RETRY =
      new RetryPolicy(Duration.ofMillis(200), Duration.ofSeconds(1));
  private static final int ATTEMPTS_PER_SERVER = 3;

  private final List<Server> servers;
  private final HttpClient client;
  private volatile int preferred;

  private record Server(String base, @Nullable String login) {}

  RegistryHttp(Map<String, String> file) {
    String login = file.getOrDefault(PREFIX + LOGIN, file.get(LOGIN));
    servers =
        Arrays.stream(file.getOrDefault(SchemaRegistry.URL, "").split(","))
            .map(url -> server(url.strip(), login))
            .toList();
    client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(TIMEOUT)
            .sslContext(tls(file))
            .build();
  }

  /**
   * Sends a POST with the body, or a GET if it is null. Tries the next server after a failure.
   *
   * @return empty if the registry itself says that it has no such subject or schema
   */
  Optional<JsonNode> call(String path, @Nullable JsonNode body) {
    long start = System.nanoTime();
    try {
      for (int attempt = 1; ; attempt++) {
        int server = preferred;
        try {
          return ask(servers.get(server), path, body);
        } catch (IOException e) {
          preferred = (server + 1) % servers.size();
          if (attempt == ATTEMPTS_PER_SERVER * servers.size()
              || System.nanoTime() - start > TIMEOUT.toNanos() * servers.size()) {
            String why = Objects.requireNonNullElse(e.getMessage(), "nothing answers there");
            throw new Unavailable("cannot use " + this + ": " + why);
          }
        }
        TimeUnit.MILLISECONDS.sleep(RETRY.delay(attempt).toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Unavailable("interrupted while asking " + this);
    }
  }

  /** Names the server, and never its login. */
  @Override
  public String toString() {
    return "the schema registry at " + servers.get(preferred).base();
  }

  private Optional<JsonNode> ask(Server server, String path, @Nullable JsonNode body)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(server.base() + path))
            .header("Accept", MEDIA_TYPE + ", application/json");
    if (server.login() != null) {
      String login = Base64.getEncoder().encodeToString(server.login().getBytes(UTF_8));
      request.header("Authorization", "Basic " + login);
    }
    if (body != null) {
      request
          .header("Content-Type", MEDIA_TYPE)
          .POST(HttpRequest.BodyPublishers.ofString(body.toString()));
    }
    HttpResponse<String> response = send(request.build());
    int status = response.statusCode();
    JsonNode answer = parse(response.body());
    if (status == 200) {
      return Optional.of(answer);
    }
    // A plain 404 comes from a wrong address or a proxy, and says nothing about the schema.
    if (status == 404 && answer.path("error_code").asInt() / 100 == 404) {
      return Optional.empty();
    }
    String why = status == 401 ? "check " + LOGIN : answer.path("message").asText();
    String problem = "it answers %d (%s)".formatted(status, why).replace(" ()", "");
    if (status == 429 || status >= 500) {
      throw new IOException(problem);
    }
    throw new Unavailable("cannot use " + this + ": " + problem);
  }

  /** Times the whole exchange, since a request's own time-out ends when the headers arrive. */
  private HttpResponse<String> send(HttpRequest request) throws IOException, InterruptedException {
    var response = client.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    try {
      return response.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw new IOException(e.getCause() == null ? null : e.getCause().getMessage(), e);
    } catch (TimeoutException e) {
      throw new IOException("no answer within " + Units.duration(TIMEOUT), e);
    } finally {
      response.cancel(true);
    }
  }

  private static JsonNode parse(String body) {
    try {
      return JSON.readTree(body);
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  private static Server server(String url, @Nullable String login) {
    // The URL may hold a password, so no message repeats it.
    String wrong = SchemaRegistry.URL + " is not a list of http:// or https:// addresses";
    try {
      URI uri = new URI(url);
      if (!url.matches("(?i)https?://[^/?#]+[^?#]*")) {
        throw new ConfigException(wrong);
      }
      String base = url.replaceFirst("//[^/]*@", "//").replaceFirst("/+$", "");
      HttpRequest.newBuilder(new URI(base));
      return new Server(base, login != null ? login : uri.getUserInfo());
    } catch (URISyntaxException | IllegalArgumentException e) {
      throw new ConfigException(wrong);
    }
  }

  /** Lets Kafka load the trust and key stores, so that JKS, PKCS12 and PEM all work. */
  private static SSLContext tls(Map<String, String> file) {
    Map<String, String> own = new HashMap<>();
    file.forEach(
        (key, value) -> {
          if (key.startsWith(PREFIX + "ssl.")) {
            own.put(key.substring(PREFIX.length()), value);
          }
        });
    try (DefaultSslEngineFactory factory = new DefaultSslEngineFactory()) {
      factory.configure(new ConfigDef().withClientSslSupport().parse(own));
      return factory.sslContext();
    }
  }
}
