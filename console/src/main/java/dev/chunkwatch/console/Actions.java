package dev.chunkwatch.console;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.streams.projection.Acknowledgements;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;

/** What people do to alerts and targets. Each is a record of the log, which Kafka has on return. */
public record Actions(KafkaCluster kafka) {
  /**
   * Has each of these alerts show who took it in hand.
   *
   * @throws IllegalArgumentException with the reason if the name or the note will not do
   */
  public void acknowledge(List<Alert> alerts, String by, String note)
      throws ExecutionException, InterruptedException {
    if (by.isBlank() || by.length() > Acknowledgements.MAX_NAME_LENGTH) {
      throw new IllegalArgumentException(
          "a name has 1 to " + Acknowledgements.MAX_NAME_LENGTH + " characters");
    }
    if (note.length() > Acknowledgements.MAX_NOTE_LENGTH) {
      throw new IllegalArgumentException(
          "a note has at most " + Acknowledgements.MAX_NOTE_LENGTH + " characters");
    }
    append(
        alerts.stream()
            .map(alert -> record(alert.getKey(), new Acknowledge(alert.getId(), by, note)))
            .toList());
  }

  /** Returns the id that the verdict will answer. */
  String revalidate(String target) throws ExecutionException, InterruptedException {
    String id = UUID.randomUUID().toString();
    append(List.of(record(target, new Revalidate(id))));
    return id;
  }

  private ProducerRecord<String, byte[]> record(String key, Object body) {
    return kafka.events().record(key, new Envelope(body));
  }

  private void append(List<ProducerRecord<String, byte[]>> records)
      throws ExecutionException, InterruptedException {
    Producer<String, byte[]> producer =
        kafka.producer(
            Map.of(
                ProducerConfig.LINGER_MS_CONFIG, 0,
                ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG, KafkaCluster.ANSWER_MILLIS,
                ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, KafkaCluster.TIMEOUT_MILLIS));
    try {
      // With Kafka away, each send would wait for this in its turn.
      producer.partitionsFor(kafka.events().name());
      for (Future<?> sent : records.stream().map(producer::send).toList()) {
        sent.get();
      }
    } finally {
      producer.close(Duration.ZERO);
    }
  }
}
