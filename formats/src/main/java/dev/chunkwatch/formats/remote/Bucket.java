package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;

/** A bucket of S3, or of a server that speaks its protocol. */
final class Bucket implements ObjectStore {
  private static final Pattern HOST_LABEL = Pattern.compile("[a-z0-9-]+");

  private final String name;
  private final AwsAccount account;
  private final Downloads downloads;
  private volatile String region;

  Bucket(String name, AwsAccount account, Downloads downloads) {
    this.name = name;
    this.account = account;
    this.downloads = downloads;
    this.region = account.region();
  }

  @Override
  public Downloads downloads() {
    return downloads;
  }

  @Override
  public String address(String key) {
    return "s3://" + name + (key.isEmpty() ? "" : "/" + key);
  }

  @Override
  public Response get(String key, Map<String, String> headers) throws IOException {
    return send(key, "", headers);
  }

  /**
   * A policy may permit only reading, or only the keys below a prefix, so both are tried at once.
   */
  @Override
  public StorageEntry entry(String key) throws IOException {
    BucketFolder folder = new BucketFolder(this, key);
    FutureTask<Boolean> noKeysBelow = new FutureTask<>(folder::isEmpty);
    downloads.start(noKeysBelow);
    RemoteObject object;
    try {
      object = key.isEmpty() ? null : RemoteObject.find(this, key);
    } catch (NoSuchFileException e) {
      object = null;
    } catch (RequestFailure e) {
      if (e.isTemporary() || Downloads.await(noKeysBelow)) {
        throw e;
      }
      return folder;
    }
    if (object != null && object.size() > 0) {
      return object.asFile();
    } else if (!Downloads.await(noKeysBelow) || key.isEmpty()) {
      return folder;
    } else if (object == null) {
      throw new NoSuchFileException(address(key));
    }
    return object.asFile();
  }

  /** {@code token} is empty for the first page. */
  ListingPage list(String prefix, boolean recursive, String token) throws IOException {
    String query =
        "?list-type=2&encoding-type=url"
            + (prefix.isEmpty() ? "" : "&prefix=" + ObjectStore.encode(prefix))
            + (recursive ? "" : "&delimiter=%2F")
            + (token.isEmpty() ? "" : "&continuation-token=" + ObjectStore.encode(token));
    return downloads
        .http()
        .retrying(
            this,
            () -> {
              try (InputStream body = send("", query, Map.of()).body()) {
                return ListingPage.parse(body, prefix);
              }
            });
  }

  private Response send(String key, String query, Map<String, String> headers) throws IOException {
    String signedFor = region;
    URI url = URI.create(base(signedFor) + "/" + ObjectStore.encodePath(key) + query);
    Map<String, String> all = new HashMap<>(headers);
    all.putAll(account.signature(url, signedFor));
    Response response = downloads.http().get(url, all);
    int status = response.status();
    if (status == 200 || status == 206 || status == 416) {
      return response;
    }
    String code = response.errorCode();
    String home = response.header("x-amz-bucket-region");
    if (status == 404 && code.equals("NoSuchKey") && !key.isEmpty()) {
      throw new NoSuchFileException(address(key));
    } else if (HOST_LABEL.matcher(home).matches() && !home.equals(signedFor)) {
      region = home;
      throw new RequestFailure("the bucket is in the region " + home, true);
    }
    throw response.failure(code, status == 403 ? account.adviceWhenDenied() : "");
  }

  /** Amazon's certificates do not cover a bucket's name that has a dot. */
  private String base(String inRegion) {
    if (!account.endpoint().isEmpty()) {
      return account.endpoint() + "/" + name;
    }
    String host = "s3." + inRegion + ".amazonaws.com" + (inRegion.startsWith("cn-") ? ".cn" : "");
    return HOST_LABEL.matcher(name).matches()
        ? "https://" + name + "." + host
        : "https://" + host + "/" + name;
  }
}
