package dev.chunkwatch.console.pages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.schemas.JobId;
import java.net.URLEncoder;

/** The console's URLs. Names are passed as query parameters, which can hold any text. */
public final class Links {
  private Links() {}

  public static String to(String path, ListQuery query) {
    return query.parameters().isEmpty()
        ? path
        : query.parameters().entrySet().stream()
            .map(each -> encode(each.getKey()) + "=" + encode(each.getValue()))
            .collect(joining("&", path + "?", ""));
  }

  static String to(String path, String name, String value) {
    return to(path, ListQuery.ALL.with(name, value));
  }

  static String job(JobId job) {
    return to("/job", ListQuery.ALL.withJob("name", job));
  }

  static String target(String key) {
    return to("/target", "key", key);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("%2F", "/").replace("%3A", ":");
  }
}
