package dev.chunkwatch.formats.remote;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;
import software.amazon.awssdk.identity.spi.AwsSessionCredentialsIdentity;

/** Only signs; nothing is sent. */
class RequestSignerTest {
  private static final String ODD = "a b+c*~é/%&=?#//../😀";
  private static final List<String> URLS =
      List.of(
          "https://bucket.s3.example/store/c/0/1",
          "https://s3.example:443/bucket/" + ObjectStore.encodePath(ODD),
          "https://s3.example:80/bucket/a",
          "http://s3.example:80/bucket/a",
          "http://[::1]:9000/bucket/?list-type=2&encoding-type=url&delimiter=%2F&prefix="
              + ObjectStore.encode(ODD)
              + "&continuation-token="
              + ObjectStore.encode("1/a+b=="));
  private static final List<AwsKeys> KEYS =
      List.of(
          new AwsKeys("id", "secret", ""),
          new AwsKeys("id", "a secret that is longer than a block of the hash.".repeat(2), ""),
          new AwsKeys("other", "secret", "to/ken+=="));

  @Test
  void signsAsAmazonsSdkDoesWhileKeysRegionsAndDaysChange() {
    RequestSigner signer = new RequestSigner();
    for (String time : List.of("2031-03-01T00:09:05.7Z", "2031-12-31T23:59:59Z")) {
      for (AwsKeys keys : KEYS) {
        for (String region : List.of("us-east-1", "eu-west-2")) {
          for (String url : URLS) {
            assertThat(signer.sign(URI.create(url), region, keys, Instant.parse(time)))
                .as(url)
                .isEqualTo(signedBySdk(URI.create(url), region, keys, Instant.parse(time)));
          }
        }
      }
    }
  }

  private static Map<String, String> signedBySdk(
      URI url, String region, AwsKeys keys, Instant now) {
    AwsCredentialsIdentity identity =
        keys.sessionToken().isEmpty()
            ? AwsCredentialsIdentity.create(keys.id(), keys.secret())
            : AwsSessionCredentialsIdentity.create(keys.id(), keys.secret(), keys.sessionToken());
    Map<String, String> headers = new HashMap<>();
    AwsV4HttpSigner.create()
        .sign(
            signing ->
                signing
                    .identity(identity)
                    .request(SdkHttpRequest.builder().method(SdkHttpMethod.GET).uri(url).build())
                    .putProperty(AwsV4HttpSigner.SIGNING_CLOCK, Clock.fixed(now, ZoneOffset.UTC))
                    .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "s3")
                    .putProperty(AwsV4HttpSigner.REGION_NAME, region)
                    .putProperty(AwsV4HttpSigner.DOUBLE_URL_ENCODE, false)
                    .putProperty(AwsV4HttpSigner.NORMALIZE_PATH, false))
        .request()
        .forEachHeader(
            (name, values) ->
                headers.put(
                    name.startsWith("X-Amz") ? name.toLowerCase(Locale.ROOT) : name,
                    values.get(0)));
    headers.remove("Host");
    return headers;
  }
}
