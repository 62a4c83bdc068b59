package dev.chunkwatch.revalidator;

import dev.chunkwatch.schemas.Topics;
import org.jspecify.annotations.Nullable;

/**
 * Whose requests a revalidator takes: those passed on to one host or to one user, or with neither
 * its share of all. Each address is a consumer group, so Kafka knows whether anyone is there.
 */
record Address(@Nullable String host, @Nullable String user) {
  static final Address SHARED = new Address(null, null);

  static Address ofHost(String host) {
    return new Address(host, null);
  }

  static Address ofUser(String user) {
    return new Address(null, user);
  }

  String group(Topics topics) {
    String shared = topics.revalidatorGroup();
    if (user != null) {
      return shared + "-of." + user;
    }
    return host == null ? shared : shared + "." + host;
  }

  /** Whether a request about something on that host, or on none, can be for this address. */
  boolean covers(@Nullable String otherHost) {
    return host == null || host.equals(otherHost);
  }
}
