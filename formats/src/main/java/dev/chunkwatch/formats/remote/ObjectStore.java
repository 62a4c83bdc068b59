package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** A bucket or a web server: objects under keys, in which a slash parts the folders. */
interface ObjectStore {
  Downloads downloads();

  /** The URL to show, which holds no secret. */
  String address(String key);

  /**
   * Makes one attempt, and gives an answer of status 200, 206 or 416.
   *
   * @param headers to send along
   * @throws NoSuchFileException only if the server says that there is no such object
   */
  Response get(String key, Map<String, String> headers) throws IOException;

  /** The file or folder of a key, as {@link Location#entry} gives it. */
  StorageEntry entry(String key) throws IOException;

  /** Percent-encodes a key for a URL's path. */
  static String encodePath(String key) {
    return encode(key).replace("%2F", "/");
  }

  /** Percent-encodes all but the characters that RFC 3986 leaves unreserved. */
  static String encode(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8)
        .replace("+", "%20")
        .replace("*", "%2A")
        .replace("%7E", "~");
  }
}
