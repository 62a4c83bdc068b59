package dev.chunkwatch.connectors.services;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import java.io.ByteArrayOutputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.UnresolvedAddressException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A URL that takes JSON by POST. Any part of it may be a secret, so no message repeats it. */
public final class HttpEndpoint {
  public static final Setting<List<URI>> URL = new Setting<>("url", "", HttpEndpoint::parseUrls);
  private static final Setting<String> TOKEN = new Setting<>("token", "", HttpEndpoint::parseToken);

  /** Statuses that reject one notification. Any other, even 401 or 404, counts as an outage. */
  private static final Set<Integer> REJECTION_STATUSES = Set.of(400, 409, 413, 422);

  private static final int MAX_PORT = 65_535;
  private static final int MAX_ERROR_WORD_LENGTH = 40;

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final URI url;
  private final @Nullable String authorization;
  private final Duration timeout;

  HttpEndpoint(DestinationSettings settings) {
    this(settings, "");
  }

  /** Appends {@code pathSuffix} to the configured URL's path, unless it is there already. */
  HttpEndpoint(DestinationSettings settings, String pathSuffix) {
    URI given = settings.secret(URL).get(0);
    String path = given.getRawPath();
    if (!pathSuffix.isEmpty()) {
      path = path.replaceFirst("/+$", "");
      path = path.endsWith(pathSuffix) ? path : path + pathSuffix;
    }
    String host = given.getRawAuthority().replaceFirst(".*@", "");
    String query = given.getRawQuery() == null ? "" : "?" + given.getRawQuery();
    url = URI.create(given.getScheme() + "://" + host + path + query);
    authorization =
        settings
            .optionalSecret(TOKEN)
            .map(token -> "Bearer " + token)
            .or(() -> Optional.ofNullable(given.getUserInfo()).map(HttpEndpoint::basic))
            .orElse(null);
    timeout = settings.get(DestinationSettings.TIMEOUT);
  }

  /** The settings that every HTTP connector takes, followed by these. */
  static List<Setting<?>> settingsWith(Setting<?>... more) {
    Stream<Setting<?>> own =
        Stream.of(
            URL,
            DestinationSettings.fileOf(URL),
            TOKEN,
            DestinationSettings.fileOf(TOKEN),
            DestinationSettings.TIMEOUT);
    return Stream.concat(own, Arrays.stream(more)).toList();
  }

  /** Returns on a 2xx status, and turns any other outcome into an outage or a rejection. */
  void post(String json, Map<String, String> headers)
      throws DeliveryException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(url)
            .header("Content-Type", "application/json")
            .header("User-Agent", "chunkwatch")
            .POST(HttpRequest.BodyPublishers.ofString(json));
    headers.forEach(request::header);
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    ByteArrayOutputStream bodyStart = new ByteArrayOutputStream();
    HttpResponse<Void> response = exchange(request.build(), bodyStart);
    int status = response.statusCode();
    if (status / 100 == 2) {
      return;
    }
    String reason = "it answers " + status + errorWord(bodyStart.toString(UTF_8).strip());
    throw REJECTION_STATUSES.contains(status)
        ? DeliveryException.rejection(reason)
        : DeliveryException.outage(
            reason, retryAfter(response.headers().firstValue("Retry-After").orElse("0")));
  }

  /**
   * Keeps only the start of the body. The wait is timed here, since a request's own time-out ends
   * when the headers arrive.
   */
  private HttpResponse<Void> exchange(HttpRequest request, ByteArrayOutputStream bodyStart)
      throws DeliveryException, InterruptedException {
    Future<HttpResponse<Void>> response =
        client.sendAsync(
            request,
            HttpResponse.BodyHandlers.ofByteArrayConsumer(
                piece ->
                    piece
                        .filter(any -> bodyStart.size() <= MAX_ERROR_WORD_LENGTH)
                        .ifPresent(bodyStart::writeBytes)));
    try {
      return response.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw DeliveryException.outage("it gave no answer in " + Units.duration(timeout));
    } catch (ExecutionException e) {
      throw DeliveryException.outage(describe(e));
    } finally {
      response.cancel(true);
    }
  }

  /**
   * Quotes the body only if it is one word, such as Slack's {@code channel_is_archived}. Other
   * bodies may repeat the request and its secrets.
   */
  private String errorWord(String body) {
    boolean word = body.length() <= MAX_ERROR_WORD_LENGTH && body.matches("[a-z]+(_[a-z]+)+");
    return word && !(url + " " + authorization).contains(body) ? " (" + body + ")" : "";
  }

  private static String describe(Throwable error) {
    String reason = "the connection broke, or the answer is not HTTP";
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof SSLException) {
        return "TLS failed: " + cause.getMessage();
      } else if (cause instanceof UnresolvedAddressException) {
        return "its host name does not resolve";
      } else if (cause instanceof ConnectException) {
        reason = "it takes no connection";
      }
    }
    return reason;
  }

  /** RFC 9110, section 10.2.3: seconds, or a date. */
  private static Duration retryAfter(String header) {
    try {
      return header.matches("[0-9]{1,15}")
          ? Duration.ofSeconds(Long.parseLong(header))
          : Duration.between(
              Instant.now(), DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from));
    } catch (DateTimeException e) {
      return Duration.ZERO;
    }
  }

  private static String basic(String login) {
    return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
  }

  /** A URL may hold a comma, so only one before a scheme separates. */
  private static List<URI> parseUrls(String text) {
    return Arrays.stream(text.split("(?i)[,\\s]+(?=https?://)"))
        .map(HttpEndpoint::parseUrl)
        .toList();
  }

  private static URI parseUrl(String text) {
    String wrong = "it is not an http:// or https:// address, or a list of them";
    try {
      URI url = new URI(text);
      if (!text.matches("(?i)https?://.*") || url.getHost() == null || url.getPort() > MAX_PORT) {
        throw new IllegalArgumentException(wrong);
      }
      return url;
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(wrong);
    }
  }

  private static String parseToken(String text) {
    if (!text.matches("\\p{Graph}+")) {
      throw new IllegalArgumentException("a token is one word of ASCII, without 'Bearer'");
    }
    return text;
  }
}
