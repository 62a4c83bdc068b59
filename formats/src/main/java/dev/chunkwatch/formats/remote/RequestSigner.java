package dev.chunkwatch.formats.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Signs GET requests to S3 with Signature Version 4. The SDK's general signer would take a third of
 * each request's time; a test holds this one against it.
 */
final class RequestSigner {
  private static final String ALGORITHM = "AWS4-HMAC-SHA256";
  private static final String MAC = "HmacSHA256";
  private static final String EMPTY_BODY_HASH = hashOf("");
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  /** The key that a secret gives for one day and region. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record SigningKey(String secret, String scope, byte[] bytes) {}

  private volatile @Nullable SigningKey lastKey;

  /**
   * The headers to send along.
   *
   * @param url encoded by {@link ObjectStore#encode}, and with a value for each part of its query
   */
  Map<String, String> sign(URI url, String region, AwsKeys keys, Instant now) {
    String time = TIME.format(now);
    String scope = time.substring(0, time.indexOf('T')) + "/" + region + "/s3/aws4_request";
    Map<String, String> headers = new TreeMap<>();
    headers.put("host", host(url));
    headers.put("x-amz-content-sha256", EMPTY_BODY_HASH);
    headers.put("x-amz-date", time);
    if (!keys.sessionToken().isEmpty()) {
      headers.put("x-amz-security-token", keys.sessionToken());
    }
    String names = String.join(";", headers.keySet());
    StringBuilder request =
        new StringBuilder("GET\n" + url.getRawPath() + "\n" + query(url) + "\n");
    for (Map.Entry<String, String> header : headers.entrySet()) {
      request.append(header.getKey()).append(':').append(header.getValue()).append('\n');
    }
    request.append('\n').append(names).append('\n').append(EMPTY_BODY_HASH);
    String requestHash = hashOf(request.toString());
    byte[] signature =
        hmac(
            signingKey(keys.secret(), scope),
            String.join("\n", ALGORITHM, time, scope, requestHash));
    String credential = ALGORITHM + " Credential=" + keys.id() + "/" + scope;
    headers.put(
        "Authorization", credential + ", SignedHeaders=" + names + ", Signature=" + hex(signature));
    // The HTTP client sends this one itself.
    headers.remove("host");
    return headers;
  }

  private byte[] signingKey(String secret, String scope) {
    SigningKey key = lastKey;
    if (key == null || !key.secret().equals(secret) || !key.scope().equals(scope)) {
      byte[] bytes = ("AWS4" + secret).getBytes(UTF_8);
      for (String part : scope.split("/", -1)) {
        bytes = hmac(bytes, part);
      }
      key = new SigningKey(secret, scope, bytes);
      lastKey = key;
    }
    return key.bytes();
  }

  private static String host(URI url) {
    String usualPort = url.getScheme().equals("https") ? ":443" : ":80";
    String host = url.getRawAuthority();
    return host.endsWith(usualPort) ? host.substring(0, host.lastIndexOf(':')) : host;
  }

  private static String query(URI url) {
    if (url.getRawQuery() == null) {
      return "";
    }
    String[] parts = url.getRawQuery().split("&", -1);
    Arrays.sort(parts);
    return String.join("&", parts);
  }

  /** The first call loads Java's security providers, which is slow. */
  static Mac newMac() throws GeneralSecurityException {
    return Mac.getInstance(MAC);
  }

  private static byte[] hmac(byte[] key, String text) {
    try {
      Mac mac = newMac();
      mac.init(new SecretKeySpec(key, MAC));
      return mac.doFinal(text.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every Java has " + MAC, e);
    }
  }

  private static String hashOf(String text) {
    try {
      return hex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every Java has SHA-256", e);
    }
  }

  private static String hex(byte[] bytes) {
    return HexFormat.of().formatHex(bytes);
  }
}
