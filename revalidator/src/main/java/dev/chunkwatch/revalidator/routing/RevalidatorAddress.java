package dev.chunkwatch.revalidator.routing;

import dev.chunkwatch.avro.Request;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Which requests a revalidator takes: those forwarded to one host's revalidator or site agent,
 * those forwarded to one user, or with neither its share of all. Each address is a consumer group,
 * so Kafka knows whether a revalidator runs there.
 */
public record RevalidatorAddress(@Nullable String host, @Nullable String user, boolean agent) {
  public static final RevalidatorAddress SHARED = new RevalidatorAddress(null, null, false);

  public static RevalidatorAddress ofHost(String host) {
    return new RevalidatorAddress(host, null, false);
  }

  public static RevalidatorAddress ofUser(String user) {
    return new RevalidatorAddress(null, user, false);
  }

  public static RevalidatorAddress ofAgent(String host) {
    return new RevalidatorAddress(host, null, true);
  }

  public String group(Topics topics) {
    String shared = topics.revalidatorGroup();
    if (user != null) {
      return shared + "-of." + user;
    }
    return host == null ? shared : shared + (agent ? "-on." : ".") + host;
  }

  public Topic<Request> topic(KafkaCluster kafka) {
    if (agent) {
      return kafka.nodeRequests();
    }
    return equals(SHARED) ? kafka.requests() : kafka.localRequests();
  }

  /** The record's key for a request to this address. A host's requests share a partition. */
  String recordKey(Key key) {
    return agent ? Objects.requireNonNull(host) : key.toString();
  }

  /** The record's value for a request, or one of its pages, on behalf of a user. */
  Request recordValue(Key key, Object body, @Nullable String reader) {
    return new Request(body, reader, host, agent ? key.toString() : null);
  }

  /** Whether a record that its key {@link #covers} is for this address. */
  public boolean takes(Request request) {
    boolean forUser = request.getUser() != null && request.getHost() == null;
    return equals(SHARED) || Objects.equals(user, forUser ? request.getUser() : null);
  }

  /** Whether a request about something on that host, or on none, can be for this address. */
  public boolean coversHost(@Nullable String otherHost) {
    return host == null || agent || host.equals(otherHost);
  }

  /** Whether a record with that key can be for this address. */
  public boolean covers(String recordKey) {
    if (agent) {
      return recordKey.equals(host);
    }
    Key key = Key.parse(recordKey);
    return key.kind() != Key.Kind.TARGET || coversHost(key.host());
  }
}
