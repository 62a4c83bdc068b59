package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.profiles.ProfileFile;

/** One profile of the user's AWS files. Amazon's SDK reads them and finds the keys. */
final class AwsProfile {
  private final String name;
  private final ProfileFile profiles;
  private @Nullable AwsCredentialsProvider provider;
  private boolean lacksKeys;

  /**
   * @throws IllegalArgumentException if a file is malformed, or none has the profile
   */
  AwsProfile(String name, Optional<Path> credentials, Optional<Path> config) {
    this.name = name;
    ProfileFile.Aggregator files = ProfileFile.aggregator();
    credentials.ifPresent(file -> files.addFile(read(file, ProfileFile.Type.CREDENTIALS)));
    config.ifPresent(file -> files.addFile(read(file, ProfileFile.Type.CONFIGURATION)));
    profiles = files.build();
    if (!name.equals("default") && profiles.profile(name).isEmpty()) {
      throw new IllegalArgumentException("the AWS files have no profile " + name);
    }
  }

  Optional<String> endpoint() {
    return property("services")
        .flatMap(section -> profiles.getSection("services", section))
        .flatMap(section -> section.property("s3.endpoint_url"))
        .or(() -> property("endpoint_url"));
  }

  Optional<String> region() {
    return property("region");
  }

  /** The SDK looks in the profile, then asks for a container's or a cloud machine's role. */
  synchronized AwsKeys keys() throws IOException {
    boolean first = provider == null;
    if (provider == null) {
      provider =
          DefaultCredentialsProvider.builder().profileFile(profiles).profileName(name).build();
    }
    try {
      if (!lacksKeys) {
        AwsCredentials found = provider.resolveCredentials();
        String token = found instanceof AwsSessionCredentials session ? session.sessionToken() : "";
        return new AwsKeys(
            found.accessKeyId().strip(), found.secretAccessKey().strip(), token.strip());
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

  private Optional<String> property(String key) {
    return profiles.profile(name).flatMap(profile -> profile.property(key));
  }

  private static ProfileFile read(Path file, ProfileFile.Type type) {
    try {
      return ProfileFile.builder().content(file).type(type).build();
    } catch (RuntimeException e) {
      // The parser's own message can quote a key.
      throw new IllegalArgumentException(file + " is not a valid AWS file");
    }
  }
}
