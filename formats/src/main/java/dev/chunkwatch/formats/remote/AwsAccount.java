package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The user's endpoint, region and keys: from the variables, or else from the profile. */
final class AwsAccount {
  private final Map<String, String> environment;
  private final boolean anonymous;
  private final @Nullable AwsKeys givenKeys;
  private final String endpoint;
  private final String region;
  private final RequestSigner signer = new RequestSigner();
  private @Nullable AwsProfile profile;

  /**
   * @throws IllegalArgumentException if a setting is malformed
   */
  AwsAccount(Map<String, String> environment, boolean anonymous) {
    this.environment = environment;
    this.anonymous = anonymous;
    Optional<String> id = variable("AWS_ACCESS_KEY_ID");
    Optional<String> secret = variable("AWS_SECRET_ACCESS_KEY");
    givenKeys =
        id.isPresent() && secret.isPresent()
            ? new AwsKeys(id.get(), secret.get(), variable("AWS_SESSION_TOKEN").orElse(""))
            : null;
    // The SDK is slow to start, so it is left alone while there is nothing for it to read.
    Optional<AwsProfile> settings =
        profileName().isPresent() || credentialsFile().isPresent() || configFile().isPresent()
            ? Optional.of(profile())
            : Optional.empty();
    region =
        variable("AWS_REGION", "AWS_DEFAULT_REGION")
            .or(() -> settings.flatMap(AwsProfile::region))
            .orElse("us-east-1");
    endpoint =
        variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
            .or(() -> settings.flatMap(AwsProfile::endpoint))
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
    return region;
  }

  String adviceWhenDenied() {
    return anonymous ? "; try without --anonymous" : "; check the keys, or try --anonymous";
  }

  /** The headers that sign a GET request. */
  Map<String, String> signature(URI url, String inRegion) throws IOException {
    if (anonymous) {
      return Map.of();
    }
    AwsKeys keys = givenKeys == null ? profile().keys() : givenKeys;
    return signer.sign(url, inRegion, keys, Instant.now());
  }

  private synchronized AwsProfile profile() {
    if (profile == null) {
      profile = new AwsProfile(profileName().orElse("default"), credentialsFile(), configFile());
    }
    return profile;
  }

  private Optional<String> profileName() {
    return variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE");
  }

  private Optional<Path> credentialsFile() {
    return file("AWS_SHARED_CREDENTIALS_FILE", "credentials");
  }

  private Optional<Path> configFile() {
    return file("AWS_CONFIG_FILE", "config");
  }

  private Optional<Path> file(String variable, String name) {
    return variable(variable)
        .or(() -> variable("HOME").map(home -> home + "/.aws/" + name))
        .map(Path::of)
        .filter(Files::isReadable);
  }

  private Optional<String> variable(String... names) {
    for (String name : names) {
      String value = environment.getOrDefault(name, "").strip();
      if (!value.isEmpty()) {
        return Optional.of(value);
      }
    }
    return Optional.empty();
  }
}
