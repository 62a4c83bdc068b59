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
 * The agent's connection to the log. It waits for as long as Kafka takes records or says that a
 * quota holds them up. After a failure it asks anew where the log is.
 */
public final class KafkaEventSink implements EventSink {
  private static final long DEFAULT_REQUEST_MILLIS = 5000;
  private static final long LINGER_MILLIS = 2;

  private final Supplier<KafkaCluster> destination;
  private @Nullable Link link;

  /** The last record that Kafka took of a list that then failed, to go on from in the next try. */
  private @Nullable OutgoingRecord lastTaken;

  /** {@code silenceMillis} is how long Kafka may take no record without giving a reason. */
  private record Link(TopicAppender<Envelope> appender, long silenceMillis) {}

  public KafkaEventSink(Supplier<KafkaCluster> destination) {
    this.destination = destination;
  }

  @Override
  public void send(List<OutgoingRecord> records) throws ExecutionException, InterruptedException {
    List<OutgoingRecord> left = records.subList(countTaken(records), records.size());
    try {
      Link open = link == null ? connect() : link;
      List<Future<?>> sent = new ArrayList<>();
      for (OutgoingRecord record : left) {
        if (record.body() instanceof Batch batch && batch.getRecordedAt() == null) {
          batch.setSentAt(System.nanoTime());
        }
        sent.add(open.appender().send(record.key(), new Envelope(record.body())));
      }
      for (int i = 0; i < sent.size(); i++) {
        await(sent.get(i), open);
        lastTaken = left.get(i);
      }
      lastTaken = null;
    } catch (ExecutionException | RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    if (link != null) {
      link.appender().close();
      link = null;
    }
  }

  @SuppressWarnings("ReferenceEquality") // An equal record, as a heartbeat is, must be sent too.
  private int countTaken(List<OutgoingRecord> records) {
    for (int i = 0; i < records.size(); i++) {
      if (records.get(i) == lastTaken) {
        return i + 1;
      }
    }
    return 0;
  }

  private static void await(Future<?> result, Link link)
      throws ExecutionException, InterruptedException {
    if (!isTakenWithin(result, link.silenceMillis())
        && !isTakenWithin(result, link.appender().throttleTime().toMillis())) {
      throw new ExecutionException("no answer in time", null);
    }
  }

  private static boolean isTakenWithin(Future<?> result, long millis)
      throws ExecutionException, InterruptedException {
    try {
      result.get(millis, TimeUnit.MILLISECONDS);
      return true;
    } catch (TimeoutException e) {
      return false;
    }
  }

  /** Time-outs that the client file gives count, and the others are made to fit them. */
  private Link connect() {
    KafkaCluster kafka = destination.get();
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
            BATCH_SIZE_CONFIG, "65536",
            BUFFER_MEMORY_CONFIG, "8388608",
            LINGER_MS_CONFIG, Long.toString(linger),
            MAX_BLOCK_MS_CONFIG, Long.toString(block),
            REQUEST_TIMEOUT_MS_CONFIG, Long.toString(request),
            DELIVERY_TIMEOUT_MS_CONFIG, Long.toString(maxDelivery));
    link =
        new Link(
            new TopicAppender<>(kafka, kafka.events(), tuning), delivery.orElse(request + 1000));
    return link;
  }
}
