package dev.chunkwatch.cli.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Serves a folder of samples on loopback as {@code s3://bucket/sample}, so that {@code
 * archive-classes.sh} can learn what classes a check of a bucket loads. It prints its port, and
 * ends when its input does.
 */
public final class SampleBucket {
  private static final String BUCKET = "/bucket/";

  private final Map<String, byte[]> objects = new TreeMap<>();

  private SampleBucket(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        objects.put("sample/" + folder.relativize(file), Files.readAllBytes(file));
      }
    }
  }

  public static void main(String[] arguments) throws IOException {
    SampleBucket bucket = new SampleBucket(Path.of(arguments[0]));
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(BUCKET, bucket::answer);
    server.start();
    System.out.println(server.getAddress().getPort());
    System.in.readAllBytes();
    server.stop(0);
  }

  private void answer(HttpExchange exchange) throws IOException {
    String key = exchange.getRequestURI().getPath().substring(BUCKET.length());
    byte[] found = key.isEmpty() ? listing() : objects.get(key);
    byte[] body = found == null ? "<Code>NoSuchKey</Code>".getBytes(UTF_8) : found;
    try (exchange) {
      exchange.sendResponseHeaders(found == null ? 404 : 200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private byte[] listing() {
    StringBuilder xml = new StringBuilder("<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    xml.append(
        "<ListBucketResult><IsTruncated>false</IsTruncated><EncodingType>url</EncodingType>");
    objects.forEach(
        (key, bytes) ->
            xml.append("<Contents><Key>%s</Key><Size>%d</Size>".formatted(key, bytes.length))
                .append("<LastModified>2000-01-01T00:00:00.000Z</LastModified></Contents>"));
    return xml.append("</ListBucketResult>").toString().getBytes(UTF_8);
  }
}
