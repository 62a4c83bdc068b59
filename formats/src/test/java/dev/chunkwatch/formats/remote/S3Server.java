package dev.chunkwatch.formats.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.CondaEnvironment;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;

/** MinIO on loopback, with the bucket "private" and the bucket "public" that anyone may read. */
final class S3Server implements AutoCloseable {
  static final String KEY_ID = "test-key-id";
  static final String SECRET = "test-secret-key";

  private static final String READABLE =
      """
      {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"AWS": ["*"]},
       "Action": ["s3:GetObject", "s3:ListBucket"],
       "Resource": ["arn:aws:s3:::public", "arn:aws:s3:::public/*"]}]}
      """;

  private final int port;
  private final Command.Running server;

  S3Server(Path folder) throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Path minio = new CondaEnvironment("testing/environments/s3.yml").program("minio");
    server =
        Command.of(minio, "server", "--address", "127.0.0.1:" + port, folder.resolve("data"))
            .env(Map.of("MINIO_ROOT_USER", KEY_ID, "MINIO_ROOT_PASSWORD", SECRET, "HOME", folder))
            .env(Map.of("MINIO_UPDATE", "off", "MINIO_BROWSER", "off"))
            .start();
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(() -> send("private", new byte[0]) == 200);
    put("public", new byte[0]);
    put("public?policy=", READABLE.getBytes(StandardCharsets.UTF_8));
  }

  int port() {
    return port;
  }

  void upload(Path folder, String bucket) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        String key = ObjectStore.encodePath(folder.relativize(file).toString());
        put(bucket + "/" + key, Files.readAllBytes(file));
      }
    }
  }

  void put(String path, byte[] content) throws IOException {
    assertThat(send(path, content)).as(path).isBetween(200, 204);
  }

  private int send(String path, byte[] content) throws IOException {
    URI url = URI.create("http://127.0.0.1:" + port + "/" + path);
    HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
    connection.setRequestMethod("PUT");
    connection.setRequestProperty("Content-Type", "application/octet-stream");
    connection.setDoOutput(true);
    AwsV4HttpSigner.create()
        .sign(
            signing ->
                signing
                    .identity(AwsCredentialsIdentity.create(KEY_ID, SECRET))
                    .request(SdkHttpRequest.builder().method(SdkHttpMethod.PUT).uri(url).build())
                    .payload(() -> new ByteArrayInputStream(content))
                    .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "s3")
                    .putProperty(AwsV4HttpSigner.REGION_NAME, "us-east-1")
                    .putProperty(AwsV4HttpSigner.DOUBLE_URL_ENCODE, false))
        .request()
        .forEachHeader((name, values) -> connection.setRequestProperty(name, values.get(0)));
    connection.getOutputStream().write(content);
    return connection.getResponseCode();
  }

  @Override
  public void close() {
    server.close();
  }
}
