package dev.chunkwatch.agent;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.schemas.Codec;
import dev.chunkwatch.schemas.Destination;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** The agent's connection to the log. After a failure it asks anew where that is. */
final class Uplink implements AutoCloseable {
  private static final Map<String, String> TUNING =
      Map.of(
          ProducerConfig.ACKS_CONFIG, "all",
          ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4",
          ProducerConfig.BATCH_SIZE_CONFIG, "65536",
          ProducerConfig.BUFFER_MEMORY_CONFIG, "8388608",
          ProducerConfig.MAX_BLOCK_MS_CONFIG, "5000",
          ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG, "5000",
          ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, "6000",
          ProducerConfig.ENABLE_METRICS_PUSH_CONFIG, "false");

  private final Supplier<Destination> destination;
  private @Nullable Producer<String, byte[]> producer;
  private String topic = "";

  Uplink(Supplier<Destination> destination) {
    this.destination = destination;
  }

  /** Returns once Kafka has acknowledged every record. If it throws, any of them may be there. */
  void send(List<Outgoing> records) throws ExecutionException, InterruptedException {
    try {
      Producer<String, byte[]> open = producer == null ? connect() : producer;
      List<Future<?>> sent = new ArrayList<>();
      for (Outgoing record : records) {
        if (record.body() instanceof Batch batch) {
          batch.setSentAt(System.nanoTime());
        }
        byte[] value = Codec.EVENTS.encode(new Envelope(record.body()));
        Future<?> result = open.send(new ProducerRecord<>(topic, record.key().toString(), value));
        if (result.isDone()) {
          // With no broker to be found, each further record would wait its own time for one.
          result.get();
        }
        sent.add(result);
      }
      open.flush();
      for (Future<?> result : sent) {
        result.get();
      }
    } catch (ExecutionException | RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    if (producer != null) {
      producer.close(Duration.ZERO);
      producer = null;
    }
  }

  private Producer<String, byte[]> connect() {
    Destination kafka = destination.get();
    Properties config = kafka.clientWith(TUNING);
    topic = kafka.topics().events();
    producer = new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer());
    return producer;
  }
}
