package dev.chunkwatch.formats.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Finding;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Names, positions and regions as the fields of a tab-separated line of ASCII. */
final class LineFields {
  private LineFields() {}

  static String line(String... fields) {
    return String.join("\t", fields);
  }

  static List<String> split(String line) {
    return List.of(line.split("\t", -1));
  }

  static String ofText(String text) {
    return URLEncoder.encode(text, UTF_8).replace("%2F", "/");
  }

  static String toText(String field) {
    return URLDecoder.decode(field, UTF_8);
  }

  static String ofPosition(List<Long> position) {
    StringJoiner field = new StringJoiner(",");
    position.forEach(coordinate -> field.add(coordinate.toString()));
    return field.toString();
  }

  static List<Long> toPosition(String field) {
    return field.isEmpty()
        ? List.of()
        : Stream.of(field.split("[,:]", -1)).map(Long::valueOf).toList();
  }

  static String ofRegion(List<Finding.Range> region) {
    StringJoiner field = new StringJoiner(",");
    region.forEach(range -> field.add(range.start() + ":" + range.stop()));
    return field.toString();
  }

  static List<Finding.Range> toRegion(String field) {
    List<Long> bounds = toPosition(field);
    return IntStream.range(0, bounds.size() / 2)
        .mapToObj(i -> new Finding.Range(bounds.get(2 * i), bounds.get(2 * i + 1)))
        .toList();
  }
}
