package dev.chunkwatch.kafka;

import com.fasterxml.jackson.databind.util.ClassUtil;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Health;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.Lookup;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Topics;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** A Kafka cluster, its schema registry if it has one, and our topics in it. */
public final class KafkaCluster {
  /** How long a call to Kafka may take before we say that it cannot be reached. */
  public static final int TIMEOUT_MILLIS = 15_000;

  /**
   * How long one broker may take to answer a request. It is enough for Kafka to replace a frozen
   * leader, 9 s by default, and leaves a call time to ask another broker.
   */
  public static final int ANSWER_MILLIS = 10_000;

  private final Map<String, String> client;
  private final Topics topics;
  private final @Nullable SchemaRegistry registry;
  private final @Nullable Path dataFolder;

  /** {@code client} is what a Kafka client file holds, secrets included. */
  public KafkaCluster(Map<String, String> client, Topics topics) {
    this(client, topics, null);
  }

  /** {@code dataFolder} is that of an embedded stack, or null. */
  public KafkaCluster(Map<String, String> client, Topics topics, @Nullable Path dataFolder) {
    this.dataFolder = dataFolder;
    this.client = Map.copyOf(client);
    this.topics = topics;
    registry =
        client.getOrDefault(SchemaRegistry.URL, "").isEmpty() ? null : new SchemaRegistry(client);
  }

  public Topics topics() {
    return topics;
  }

  /** Where an embedded stack keeps the history that Kafka no longer has. */
  public Optional<Path> dataFolder() {
    return Optional.ofNullable(dataFolder);
  }

  public boolean hasClientFile(Map<String, String> clientFile) {
    return client.equals(clientFile);
  }

  /** The time-out that the client file gives under this key, if any. */
  public OptionalLong millis(String key) {
    String given = client.get(key);
    return given == null
        ? OptionalLong.empty()
        : OptionalLong.of((Long) ConfigDef.parseType(key, given, ConfigDef.Type.LONG));
  }

  public boolean hasRegistry() {
    return registry != null;
  }

  public Topic<Envelope> events() {
    return new Topic<>(topics.events(), AvroCodec.EVENTS, registry);
  }

  public Topic<Request> requests() {
    return new Topic<>(topics.requests(), AvroCodec.REQUESTS, registry);
  }

  public Topic<Request> localRequests() {
    return new Topic<>(topics.localRequests(), AvroCodec.REQUESTS, registry);
  }

  public Topic<Request> nodeRequests() {
    return new Topic<>(topics.nodeRequests(), AvroCodec.REQUESTS, registry);
  }

  public Topic<FileState> files() {
    return new Topic<>(topics.files(), AvroCodec.FILES, registry);
  }

  public Topic<JobRecord> jobs() {
    return new Topic<>(topics.jobs(), AvroCodec.JOBS, registry);
  }

  public Topic<Alert> alerts() {
    return new Topic<>(topics.alerts(), AvroCodec.ALERTS, registry);
  }

  public Topic<Health> health() {
    return new Topic<>(topics.health(), AvroCodec.HEALTH, registry);
  }

  public Topic<Silence> silences() {
    return new Topic<>(topics.silences(), AvroCodec.SILENCES, registry);
  }

  public Topic<Lookup> lookups() {
    return new Topic<>(topics.lookups(), AvroCodec.LOOKUPS, registry);
  }

  public Topic<Lookup> lookupAnswers() {
    return new Topic<>(topics.lookupAnswers(), AvroCodec.LOOKUPS, registry);
  }

  /** Our defaults, overridden by the client file, overridden by the caller's {@code required}. */
  public Properties clientWith(Map<String, ?> required) {
    Properties properties = new Properties();
    properties.put(CommonClientConfigs.ENABLE_METRICS_PUSH_CONFIG, false);
    // To start JMX and register each metric there takes a good part of a client's start.
    properties.put(CommonClientConfigs.METRIC_REPORTER_CLASSES_CONFIG, "");
    // Short, so that another member takes over soon after one dies. Brokers require at least 6 s.
    properties.put(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 8000);
    properties.put(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, 1000);
    // A frozen broker still accepts connections, and a client waits for a connection under way
    // rather than open another. So it must stay away until it has asked the others who leads now.
    properties.put(CommonClientConfigs.RECONNECT_BACKOFF_MS_CONFIG, 1000);
    long delivery = millis(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG).orElse(Long.MAX_VALUE);
    properties.put(
        CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG, (int) Math.min(ANSWER_MILLIS, delivery / 2));
    properties.putAll(client);
    properties.put(ConsumerConfig.GROUP_PROTOCOL_CONFIG, "classic");
    // A site's shared client file may set these, but each role needs its own.
    properties.remove(ConsumerConfig.GROUP_ID_CONFIG);
    properties.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
    properties.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
    properties.putAll(required);
    return properties;
  }

  /**
   * Reads committed records, from the beginning, and commits no offset by itself. It is in no group
   * unless {@code more} names one. Only tests use it directly; see {@link TopicReader}.
   */
  public KafkaConsumer<String, byte[]> consumer(Map<String, ?> more) {
    Properties config =
        clientWith(
            Map.of(
                ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                "read_committed",
                ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG,
                false,
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "earliest",
                ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
                false));
    config.putIfAbsent(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS);
    config.putAll(more);
    return new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer());
  }

  /**
   * Waits for all replicas, and partitions by key as the monitor expects. Prefer {@link
   * TopicAppender}.
   */
  public KafkaProducer<String, byte[]> producer(Map<String, ?> more) {
    Properties config =
        clientWith(
            Map.of(
                ProducerConfig.ACKS_CONFIG,
                "all",
                ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG,
                false));
    config.putIfAbsent(ProducerConfig.MAX_BLOCK_MS_CONFIG, TIMEOUT_MILLIS);
    config.remove(ProducerConfig.PARTITIONER_CLASS_CONFIG);
    config.putAll(more);
    return new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer());
  }

  public Admin admin() {
    // Kafka refuses a call's time-out that is shorter than a request's.
    long request = millis(CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG).orElse(ANSWER_MILLIS);
    long call =
        millis(CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG)
            .orElse(Math.max(TIMEOUT_MILLIS, request));
    return Admin.create(
        clientWith(
            Map.of(
                CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG, (int) call,
                CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG, (int) Math.min(request, call))));
  }

  /** How many consumers a group has now. */
  public static int members(Admin admin, String group)
      throws ExecutionException, InterruptedException {
    try {
      var groups = admin.describeConsumerGroups(List.of(group)).all().get();
      return groups.values().stream().mapToInt(found -> found.members().size()).sum();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof GroupIdNotFoundException) {
        return 0;
      }
      throw e;
    }
  }

  /** Tells the user why a call to this cluster or its registry failed. */
  public String describeFailure(Throwable error) {
    Throwable cause = ClassUtil.getRootCause(error);
    return cause instanceof SchemaRegistry.Unavailable || cause instanceof UnusableTopicException
        ? reason(error)
        : "cannot use Kafka at %s: %s".formatted(this, reason(error));
  }

  static String reason(Throwable error) {
    Throwable cause = ClassUtil.getRootCause(error);
    if (cause instanceof TimeoutException) {
      // A broker that requires TLS or SASL gives no answer to a client that comes without.
      return "no answer in time; check that it runs, and the client file's security.protocol";
    }
    String message = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    return cause instanceof NoSuchFileException ? message + ": no such file" : message;
  }

  /** Adds up a client's metrics of one name, leaving out those that have no value yet. */
  static double metricTotal(Map<MetricName, ? extends Metric> metrics, String name) {
    return metrics.values().stream()
        .filter(metric -> metric.metricName().name().equals(name))
        .mapToDouble(metric -> ((Number) metric.metricValue()).doubleValue())
        .filter(Double::isFinite)
        .sum();
  }

  /** The brokers' addresses, and no secret. */
  @Override
  public String toString() {
    return String.valueOf(client.get(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG));
  }
}
