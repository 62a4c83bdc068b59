package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;
import software.amazon.awssdk.identity.spi.AwsSessionCredentialsIdentity;
import software.amazon.awssdk.profiles.ProfileFile;

/** The user's endpoint, region and keys. Amazon's SDK reads the files, finds keys and signs. */
final class AwsAccount {
  private final Map<String, String> environment;
  private final boolean anonymous;
  private final String profileName;
  private final ProfileFile profiles;
  private final String endpoint;
  private @Nullable AwsCredentialsProvider provider;
  private boolean lacksKeys;

  /**
   * @throws IllegalArgumentException if a setting is malformed
   */
  AwsAccount(Map<String, String> environment, boolean anonymous) {
    this.environment = environment;
    this.anonymous = anonymous;
    profileName = variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE").orElse("default");
    ProfileFile.Aggregator files = ProfileFile.aggregator();
    addFile(files, "AWS_SHARED_CREDENTIALS_FILE", "credentials", ProfileFile.Type.CREDENTIALS);
    addFile(files, "AWS_CONFIG_FILE", "config", ProfileFile.Type.CONFIGURATION);
    profiles = files.build();
    if (!profileName.equals("default") && profiles.profile(profileName).isEmpty()) {
      throw new IllegalArgumentException("the AWS files have no profile " + profileName);
    }
    endpoint =
        variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
            .or(this::endpointOfServices)
            .or(() -> property("endpoint_url"))
            .orElse("")
            .replaceFirst("/+$", "");
    if (!endpoint.matches("|https?://[\\w.:\\[\\]-]+(/[\\w./-]*)?")) {
      throw new IllegalArgumentException(
          "AWS_ENDPOINT_URL or the profile's endpoint_url must be like https://HOST[:PORT]");
    }
  }

  /** Empty for Amazon's own. */
  String endpoint() {
    return endpoint;
  }

  String region() {
    return variable("AWS_REGION", "AWS_DEFAULT_REGION")
        .or(() -> property("region"))
        .orElse("us-east-1");
  }

  String adviceWhenDenied() {
    return anonymous ? "; try without --anonymous" : "; check the keys, or try --anonymous";
  }

  /** The headers that sign a GET request. */
  Map<String, String> signature(URI url, String region) throws IOException {
    if (anonymous) {
      return Map.of();
    }
    AwsCredentialsIdentity keys = keys();
    SdkHttpRequest request = SdkHttpRequest.builder().method(SdkHttpMethod.GET).uri(url).build();
    Map<String, String> headers = new HashMap<>();
    AwsV4HttpSigner.create()
        .sign(
            signing ->
                signing
                    .identity(keys)
                    .request(request)
                    .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, "s3")
                    .putProperty(AwsV4HttpSigner.REGION_NAME, region)
                    .putProperty(AwsV4HttpSigner.DOUBLE_URL_ENCODE, false)
                    .putProperty(AwsV4HttpSigner.NORMALIZE_PATH, false))
        .request()
        .forEachHeader((name, values) -> headers.put(name, values.get(0)));
    return headers;
  }

  private AwsCredentialsIdentity keys() throws IOException {
    Optional<String> id = variable("AWS_ACCESS_KEY_ID");
    Optional<String> secret = variable("AWS_SECRET_ACCESS_KEY");
    if (id.isEmpty() || secret.isEmpty()) {
      return lookUpKeys();
    }
    Optional<String> token = variable("AWS_SESSION_TOKEN");
    return token.isPresent()
        ? AwsSessionCredentialsIdentity.create(id.get(), secret.get(), token.get())
        : AwsCredentialsIdentity.create(id.get(), secret.get());
  }

  /** The SDK looks in the profile, then asks for a container's or a cloud machine's role. */
  private synchronized AwsCredentialsIdentity lookUpKeys() throws IOException {
    boolean first = provider == null;
    if (provider == null) {
      provider =
          DefaultCredentialsProvider.builder()
              .profileFile(profiles)
              .profileName(profileName)
              .build();
    }
    try {
      if (!lacksKeys) {
        return provider.resolveCredentials();
      }
    } catch (RuntimeException e) {
      // A search that finds nothing takes seconds, so it is not repeated.
      lacksKeys = first;
    }
    throw new RequestFailure(
        "no AWS keys were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE,"
            + " or give --anonymous",
        false);
  }

  private void addFile(
      ProfileFile.Aggregator files, String variable, String name, ProfileFile.Type type) {
    Optional<Path> file =
        variable(variable)
            .map(Path::of)
            .or(() -> variable("HOME").map(home -> Path.of(home, ".aws", name)))
            .filter(Files::isReadable);
    try {
      file.ifPresent(path -> files.addFile(ProfileFile.builder().content(path).type(type).build()));
    } catch (RuntimeException e) {
      // The parser's own message can quote a key.
      throw new IllegalArgumentException(file.orElseThrow() + " is not a valid AWS file");
    }
  }

  private Optional<String> endpointOfServices() {
    return property("services")
        .flatMap(section -> profiles.getSection("services", section))
        .flatMap(section -> section.property("s3.endpoint_url"));
  }

  private Optional<String> property(String name) {
    return profiles.profile(profileName).flatMap(profile -> profile.property(name));
  }

  private Optional<String> variable(String... names) {
    return Arrays.stream(names)
        .map(name -> environment.getOrDefault(name, "").strip())
        .filter(value -> !value.isEmpty())
        .findFirst();
  }
}
