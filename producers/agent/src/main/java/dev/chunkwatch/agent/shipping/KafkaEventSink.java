package dev.chunkwatch.agent.shipping;

import static org.apache.kafka.clients.producer.ProducerConfig.BATCH_SIZE_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.BUFFER_MEMORY_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.COMPRESSION_TYPE_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.LINGER_MS_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.MAX_BLOCK_MS_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG;

import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicAppender;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The agent's connection to Kafka. It keeps waiting while Kafka acknowledges records or reports
 * that a quota delays them. After a failure it looks the cluster up again.
 */
public final class KafkaEventSink implements EventSink {
  private static final long DEFAULT_REQUEST_MILLIS = 5000;
  private static final long LINGER_MILLIS = 2;

  private final Supplier<KafkaCluster> cluster;
  private @Nullable Session session;

  /** The last acknowledged record of a send that then failed. The retry continues after it. */
  private @Nullable OutgoingRecord lastAcknowledged;

  /**
   * {@code timeoutMillis} is how long to wait for each acknowledgement, apart from quota delays.
   */
  private record Session(TopicAppender<Envelope> appender, long timeoutMillis) {}

  public KafkaEventSink(Supplier<KafkaCluster> cluster) {
    this.cluster = cluster;
  }

  @Override
  public void send(List<OutgoingRecord> records) throws ExecutionException, InterruptedException {
    List<OutgoingRecord> left = records.subList(countAcknowledged(records), records.size());
    try {
      Session open = session == null ? connect() : session;
      List<Future<?>> sent = new ArrayList<>();
      for (OutgoingRecord record : left) {
        if (record.body() instanceof Batch batch && batch.getRecordedAt() == null) {
          batch.setSentAt(System.nanoTime());
        }
        sent.add(open.appender().send(record.key(), new Envelope(record.body())));
      }
      for (int i = 0; i < sent.size(); i++) {
        await(sent.get(i), open);
        lastAcknowledged = left.get(i);
      }
      lastAcknowledged = null;
    } catch (ExecutionException | RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    if (session != null) {
      session.appender().close();
      session = null;
    }
  }

  @SuppressWarnings("ReferenceEquality") // An equal record, as a heartbeat is, must be sent too.
  private int countAcknowledged(List<OutgoingRecord> records) {
    for (int i = 0; i < records.size(); i++) {
      if (records.get(i) == lastAcknowledged) {
        return i + 1;
      }
    }
    return 0;
  }

  private static void await(Future<?> result, Session session)
      throws ExecutionException, InterruptedException {
    if (!isAcknowledgedWithin(result, session.timeoutMillis())
        && !isAcknowledgedWithin(result, session.appender().throttleTime().toMillis())) {
      throw new ExecutionException(
          new org.apache.kafka.common.errors.TimeoutException("the records were not acknowledged"));
    }
  }

  private static boolean isAcknowledgedWithin(Future<?> result, long millis)
      throws ExecutionException, InterruptedException {
    try {
      result.get(millis, TimeUnit.MILLISECONDS);
      return true;
    } catch (TimeoutException e) {
      return false;
    }
  }

  /** Uses the time-outs that the client file sets, and derives the others from them. */
  private Session connect() {
    KafkaCluster kafka = cluster.get();
    OptionalLong delivery = kafka.millis(DELIVERY_TIMEOUT_MS_CONFIG);
    long maxDelivery = delivery.orElse(Integer.MAX_VALUE);
    long request =
        kafka
            .millis(REQUEST_TIMEOUT_MS_CONFIG)
            .orElse(Math.min(DEFAULT_REQUEST_MILLIS, maxDelivery - LINGER_MILLIS));
    // Longer than one request, in case the first broker that it asks is frozen.
    long block = kafka.millis(MAX_BLOCK_MS_CONFIG).orElse(request + 2000);
    long linger = Math.max(0, Math.min(LINGER_MILLIS, maxDelivery - request));
    Map<String, String> tuning =
        Map.of(
            COMPRESSION_TYPE_CONFIG, "lz4",
            BATCH_SIZE_CONFIG, "262144",
            BUFFER_MEMORY_CONFIG, "8388608",
            LINGER_MS_CONFIG, Long.toString(linger),
            MAX_BLOCK_MS_CONFIG, Long.toString(block),
            REQUEST_TIMEOUT_MS_CONFIG, Long.toString(request),
            DELIVERY_TIMEOUT_MS_CONFIG, Long.toString(maxDelivery));
    session =
        new Session(
            new TopicAppender<>(kafka, kafka.events(), tuning), delivery.orElse(request + 1000));
    return session;
  }
}
