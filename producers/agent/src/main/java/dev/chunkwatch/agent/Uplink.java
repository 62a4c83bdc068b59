package dev.chunkwatch.agent;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.schemas.Destination;
import dev.chunkwatch.schemas.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.jspecify.annotations.Nullable;

/** The agent's connection to the log. After a failure it asks anew where that is. */
final class Uplink implements Sink {
  private static final Map<String, String> TUNING =
      Map.of(
          ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4",
          ProducerConfig.BATCH_SIZE_CONFIG, "65536",
          ProducerConfig.BUFFER_MEMORY_CONFIG, "8388608",
          // Longer than one request, in case the first broker that it asks is frozen.
          ProducerConfig.MAX_BLOCK_MS_CONFIG, "7000",
          ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG, "5000",
          ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, "6000");

  private final Supplier<Destination> destination;
  private @Nullable Link link;

  private record Link(Producer<String, byte[]> producer, Topic<Envelope> log) {}

  Uplink(Supplier<Destination> destination) {
    this.destination = destination;
  }

  @Override
  public void send(List<Outgoing> records) throws ExecutionException, InterruptedException {
    try {
      Link open = link == null ? connect() : link;
      List<Future<?>> sent = new ArrayList<>();
      for (Outgoing record : records) {
        if (record.body() instanceof Batch batch && batch.getRecordedAt() == null) {
          batch.setSentAt(System.nanoTime());
        }
        Future<?> result =
            open.producer().send(open.log().record(record.key(), new Envelope(record.body())));
        if (result.isDone()) {
          // With no broker to be found, each further record would wait its own time for one.
          result.get();
        }
        sent.add(result);
      }
      open.producer().flush();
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
    if (link != null) {
      link.producer().close(Duration.ZERO);
      link = null;
    }
  }

  private Link connect() {
    Destination kafka = destination.get();
    link = new Link(kafka.producer(TUNING), kafka.events());
    return link;
  }
}
