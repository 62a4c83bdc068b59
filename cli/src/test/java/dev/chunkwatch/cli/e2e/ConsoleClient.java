package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A script that uses a console. */
record ConsoleClient(String origin, String token) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  static ConsoleClient of(String readyLine) {
    Matcher link =
        Pattern.compile("http=(http://127.0.0.1:\\d+)/\\?token=(\\w+)").matcher(readyLine);
    assertThat(link.find()).as(readyLine).isTrue();
    return new ConsoleClient(link.group(1), link.group(2));
  }

  String link() {
    return origin + "/?token=" + token;
  }

  HttpResponse<String> get(String path) throws IOException, InterruptedException {
    return HTTP.send(to(path).build(), HttpResponse.BodyHandlers.ofString());
  }

  HttpResponse<String> post(String path, Map<String, String> body)
      throws IOException, InterruptedException {
    HttpRequest request =
        to(path)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body)))
            .build();
    return HTTP.send(request, HttpResponse.BodyHandlers.ofString());
  }

  /** Asks until the answer has this text at a JSON pointer. */
  JsonNode await(String path, String pointer, String text) {
    return await(path, answer -> answer.at(pointer).asText().equals(text));
  }

  JsonNode await(String path, Predicate<JsonNode> wanted) {
    return Browser.patiently().until(() -> JSON.readTree(get(path).body()), wanted);
  }

  private HttpRequest.Builder to(String path) {
    return HttpRequest.newBuilder(URI.create(origin + path))
        .header("Authorization", "Bearer " + token);
  }
}
