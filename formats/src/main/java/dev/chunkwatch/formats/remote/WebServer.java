package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.NoSuchFileException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A web server, with the password and the query of the URL that the user gave. */
final class WebServer implements ObjectStore {
  private static final Pattern URL =
      Pattern.compile(
          "(?<scheme>https?://)((?<user>[^/?#]*)@)?(?<host>([\\w.-]+|\\[[\\w:.]+])(:\\d{1,5})?)"
              + "(/(?<path>[^?#]*))?(?<query>\\?[^#]*)?(#.*)?");
  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
  private static final int MAX_REDIRECTS = 8;

  private final String origin;
  private final String query;
  private final String login;
  private final Downloads downloads;

  /** The user's path is sent as it was typed, since a signature in the query can cover it. */
  private final String typedPath;

  private final String typedKey;

  private WebServer(Matcher url, Downloads downloads) {
    this.downloads = downloads;
    origin = url.group("scheme") + url.group("host");
    query = escape(Objects.requireNonNullElse(url.group("query"), ""));
    login = decode(Objects.requireNonNullElse(url.group("user"), ""));
    typedPath = escape(Objects.requireNonNullElse(url.group("path"), "")).replaceFirst("/+$", "");
    typedKey = decode(typedPath);
  }

  static Location locate(String text, Downloads downloads) {
    Matcher url = URL.matcher(text);
    if (!url.matches()) {
      throw new IllegalArgumentException(
          "a URL is malformed; it must be like https://[USER:PASSWORD@]HOST[:PORT]/PATH");
    }
    WebServer server = new WebServer(url, downloads);
    return new RemoteLocation(server, server.typedKey);
  }

  @Override
  public Downloads downloads() {
    return downloads;
  }

  @Override
  public String address(String key) {
    return origin + "/" + (key.equals(typedKey) ? typedPath : ObjectStore.encodePath(key));
  }

  @Override
  public Response get(String key, Map<String, String> headers) throws IOException {
    URI url = URI.create(address(key) + query);
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      Response response = downloads.http().get(url, withLogin(url, headers));
      int status = response.status();
      if (status == 200 || status == 206 || status == 416) {
        return response;
      }
      String code = response.errorCode();
      if (status == 404 || status == 410) {
        throw new NoSuchFileException(address(key));
      } else if (!REDIRECTS.contains(status)) {
        throw response.failure(code, "");
      }
      URI next = url.resolve(escape(response.header("Location")));
      if (!"https".equals(next.getScheme()) && !url.getScheme().equals(next.getScheme())) {
        throw new RequestFailure("the server redirects to a less safe kind of URL", false);
      }
      url = next;
    }
    throw new RequestFailure("the server redirects without end", false);
  }

  /** For a folder, servers give an error or a page, so metadata is then looked for below it. */
  @Override
  public StorageEntry entry(String key) throws IOException {
    WebFolder folder = new WebFolder(this, key, null);
    RemoteObject.Found found;
    try {
      found = RemoteObject.probe(this, key);
    } catch (NoSuchFileException | RequestFailure e) {
      if ((e instanceof RequestFailure failure && failure.isTemporary()) || !folder.isNode()) {
        throw e;
      }
      return folder;
    }
    boolean mayBeFolder = found.isPage() || found.object().size() == 0 || key.endsWith(".zarr");
    if (mayBeFolder && folder.isNode()) {
      return folder;
    } else if (found.isPage() && key.matches("(.*/)?[^./]*|.*\\.zarr")) {
      throw new RequestFailure(
          "it is a web page, and HTTP cannot list a folder; give each target's URL", false);
    }
    return found.object().asFile();
  }

  /** The password does not follow a redirect to another server. */
  private Map<String, String> withLogin(URI url, Map<String, String> headers) {
    if (login.isEmpty() || !url.toString().startsWith(origin + "/")) {
      return headers;
    }
    byte[] pair = (login.contains(":") ? login : login + ":").getBytes(StandardCharsets.UTF_8);
    Map<String, String> all = new HashMap<>(headers);
    all.put("Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
    return all;
  }

  /** Encodes what a browser would, and leaves the rest as it is. */
  private static String escape(String text) {
    return Pattern.compile("[^\\w.~:/?@!$&'()*+,;=%-]+|%(?!\\p{XDigit}{2})")
        .matcher(text)
        .replaceAll(found -> ObjectStore.encode(found.group()));
  }

  private static String decode(String text) {
    return URLDecoder.decode(escape(text).replace("+", "%2B"), StandardCharsets.UTF_8);
  }
}
