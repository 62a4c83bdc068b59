package dev.chunkwatch.streams.topology;

import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;

/**
 * Gives Kafka Streams, which has one length for all polls, a consumer that waits longer at rest.
 */
final class MonitorClients extends DefaultKafkaClientSupplier {
  /** A close waits for the fetch that is under way, to no purpose. */
  private static final Duration CLOSE_TIMEOUT = Duration.ofMillis(500);

  private final RestingPartitions resting;

  MonitorClients(RestingPartitions resting) {
    this.resting = resting;
  }

  @Override
  public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
    return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
      @Override
      public ConsumerRecords<byte[], byte[]> poll(Duration usual) {
        Duration timeout = resting.beginPoll(usual, Time.SYSTEM.milliseconds());
        return super.poll(usual.isZero() ? usual : timeout);
      }

      @Override
      public void close(CloseOptions options) {
        super.close(options.withTimeout(CLOSE_TIMEOUT));
      }
    };
  }
}
