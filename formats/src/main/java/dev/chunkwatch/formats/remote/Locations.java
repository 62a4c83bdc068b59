package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.Location;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns what a user typed into a location. Never give it a name from an event or from a file. */
public final class Locations {
  private static final Pattern URL =
      Pattern.compile("([a-zA-Z][a-zA-Z0-9+]+)://(.*)", Pattern.DOTALL);
  private static final Pattern BUCKET = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]*");

  private final Map<String, String> environment;
  private final boolean anonymous;
  private final Map<String, Bucket> buckets = new HashMap<>();

  // These are made on first use, so that local targets load none of their classes.
  private @Nullable Downloads downloads;
  private @Nullable AwsAccount account;

  /**
   * @param environment has the {@code AWS_*} variables and the proxy's
   * @param anonymous whether requests to S3 go unsigned
   */
  public Locations(Map<String, String> environment, boolean anonymous) {
    this.environment = environment;
    this.anonymous = anonymous;
  }

  public static boolean isUrl(String text) {
    return text.contains("://") && URL.matcher(text).matches();
  }

  /**
   * Makes no request.
   *
   * @throws IllegalArgumentException with a message for the user, which holds no secret
   */
  public synchronized Location parse(String text) {
    Matcher url = URL.matcher(text);
    if (!url.matches()) {
      return Location.of(Path.of(text));
    }
    return switch (url.group(1)) {
      case "s3" -> inBucket(url.group(2));
      case "http", "https" -> WebServer.locate(text, downloads());
      default ->
          throw new IllegalArgumentException(
              url.group(1)
                  + ":// cannot be read; give a path, or an s3://, http:// or https:// URL");
    };
  }

  private Location inBucket(String address) {
    String[] parts = address.split("/", 2);
    if (!BUCKET.matcher(parts[0]).matches() || address.contains("X-Amz-")) {
      throw new IllegalArgumentException(
          "an S3 URL is s3://BUCKET/KEY; keys belong in the AWS_* variables or files");
    }
    if (account == null) {
      // These start while the first request is made ready.
      downloads().start(new FutureTask<>(ListingPage::prepare, true));
      downloads().start(new FutureTask<>(RequestSigner::newMac));
      account = new AwsAccount(environment, anonymous);
    }
    AwsAccount signer = account;
    Bucket bucket =
        buckets.computeIfAbsent(parts[0], name -> new Bucket(name, signer, downloads()));
    return new RemoteLocation(bucket, parts.length == 1 ? "" : parts[1]);
  }

  private Downloads downloads() {
    if (downloads == null) {
      downloads = new Downloads(new HttpClient(new Proxies(environment)));
      downloads.start(new FutureTask<>(HttpClient::findUrlHandler));
    }
    return downloads;
  }
}
