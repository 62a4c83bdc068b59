package dev.chunkwatch.formats.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Signs GET requests to S3 with Signature Version 4. The SDK's general signer would take a third of
 * each request's time; a test holds this one against it.
 */
final class RequestSigner {
  private static final String ALGORITHM = "AWS4-HMAC-SHA256";
  private static final int HASH_BLOCK_BYTES = 64;
  private static final MessageDigest UNUSED_HASH = findSha256();
  private static final String EMPTY_BODY_HASH = hex(sha256().digest());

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
    String time = timestamp(now);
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
    String requestHash = hex(sha256().digest(request.toString().getBytes(UTF_8)));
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

  /** Such as 20310301T080905Z. The added million keeps the leading zeros of the time. */
  private static String timestamp(Instant now) {
    LocalDateTime utc = LocalDateTime.ofEpochSecond(now.getEpochSecond(), 0, ZoneOffset.UTC);
    int date = utc.getYear() * 10_000 + utc.getMonthValue() * 100 + utc.getDayOfMonth();
    int time = utc.getHour() * 10_000 + utc.getMinute() * 100 + utc.getSecond();
    return date + "T" + Integer.toString(1_000_000 + time).substring(1) + "Z";
  }

  /** RFC 2104. The JDK's own would first load all its security providers. */
  private static byte[] hmac(byte[] key, String text) {
    MessageDigest hash = sha256();
    byte[] block = key.length > HASH_BLOCK_BYTES ? hash.digest(key) : key;
    hash.update(padded(block, 0x36));
    byte[] inner = hash.digest(text.getBytes(UTF_8));
    hash.update(padded(block, 0x5c));
    return hash.digest(inner);
  }

  private static byte[] padded(byte[] key, int mask) {
    byte[] block = Arrays.copyOf(key, HASH_BLOCK_BYTES);
    for (int i = 0; i < block.length; i++) {
      block[i] = (byte) (block[i] ^ mask);
    }
    return block;
  }

  /** A copy is made much faster than a provider's new one. */
  private static MessageDigest sha256() {
    try {
      return (MessageDigest) UNUSED_HASH.clone();
    } catch (CloneNotSupportedException e) {
      return findSha256();
    }
  }

  private static MessageDigest findSha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every Java has SHA-256", e);
    }
  }

  private static String hex(byte[] bytes) {
    return HexFormat.of().formatHex(bytes);
  }
}
