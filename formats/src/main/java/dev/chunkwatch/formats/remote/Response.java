package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server's answer, whose body is still to be read. */
record Response(int status, HttpURLConnection connection) {
  private static final Pattern ERROR_CODE = Pattern.compile("<Code>([A-Za-z]{1,60})</Code>");
  private static final Set<Integer> TEMPORARY = Set.of(408, 429, 500, 502, 503, 504);
  private static final Set<String> TEMPORARY_CODES = Set.of("RequestTimeout", "SlowDown");
  private static final int MAX_ERROR_BYTES = 16 << 10;

  /** Empty if the header is absent. */
  String header(String name) {
    return Objects.requireNonNullElse(connection.getHeaderField(name), "");
  }

  InputStream body() throws IOException {
    return status < 400
        ? connection.getInputStream()
        : Objects.requireNonNullElse(connection.getErrorStream(), InputStream.nullInputStream());
  }

  /** The size of the whole object, or -1 if the server does not say. */
  long objectSize() {
    if (status == 200) {
      return connection.getContentLengthLong();
    }
    String range = header("Content-Range");
    try {
      return Long.parseLong(range.substring(range.indexOf('/') + 1));
    } catch (NumberFormatException e) {
      return -1;
    }
  }

  /** What tells one version of the object from another; 0 if nothing does. */
  int tag() {
    String etag = header("ETag");
    return Listing.tag(etag.isEmpty() ? header("Last-Modified") : etag);
  }

  /** S3's name for the error, or nothing. It reads the body. */
  String errorCode() throws IOException {
    try (InputStream body = body()) {
      Matcher code =
          ERROR_CODE.matcher(new String(body.readNBytes(MAX_ERROR_BYTES), StandardCharsets.UTF_8));
      return code.find() ? code.group(1) : "";
    }
  }

  RequestFailure failure(String code, String advice) {
    return new RequestFailure(
        ("the server answered " + status + " " + code).strip() + advice,
        TEMPORARY.contains(status) || TEMPORARY_CODES.contains(code),
        1000L * connection.getHeaderFieldInt("Retry-After", 0));
  }
}
