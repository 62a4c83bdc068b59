package dev.chunkwatch.revalidator.routing;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import org.jspecify.annotations.Nullable;

/**
 * Which requests a revalidator takes: those forwarded to one host, those forwarded to one user, or
 * with neither its share of all. Each address is a consumer group, so Kafka knows whether a
 * revalidator runs there.
 */
public record RevalidatorAddress(@Nullable String host, @Nullable String user) {
  public static final RevalidatorAddress SHARED = new RevalidatorAddress(null, null);

  public static RevalidatorAddress ofHost(String host) {
    return new RevalidatorAddress(host, null);
  }

  public static RevalidatorAddress ofUser(String user) {
    return new RevalidatorAddress(null, user);
  }

  public String group(Topics topics) {
    String shared = topics.revalidatorGroup();
    if (user != null) {
      return shared + "-of." + user;
    }
    return host == null ? shared : shared + "." + host;
  }

  /** Whether a request about something on that host, or on none, can be for this address. */
  public boolean covers(@Nullable String otherHost) {
    return host == null || host.equals(otherHost);
  }

  /** Whether a request under that key can be for this address. */
  public boolean covers(Key key) {
    return key.kind() != Key.Kind.TARGET || covers(key.host());
  }
}
