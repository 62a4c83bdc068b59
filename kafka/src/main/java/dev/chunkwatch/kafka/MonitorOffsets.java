package dev.chunkwatch.kafka;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.InterruptException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks how far the monitors have processed the event log. */
public final class MonitorOffsets {
  private static final Logger LOG = LoggerFactory.getLogger(MonitorOffsets.class);

  private MonitorOffsets() {}

  /**
   * By partition, the offset of the first record that no monitor has processed; a partition that
   * none has read is left out. Empty if Kafka does not tell, as to a user who may not describe the
   * monitors' group.
   */
  public static Optional<Map<Integer, Long>> of(KafkaCluster kafka) {
    try (Admin admin = kafka.admin()) {
      Map<Integer, Long> offsets = new HashMap<>();
      admin
          .listConsumerGroupOffsets(kafka.topics().monitorGroup())
          .partitionsToOffsetAndMetadata()
          .get()
          .forEach(
              (partition, next) -> {
                if (next != null && partition.topic().equals(kafka.topics().events())) {
                  offsets.put(partition.partition(), next.offset());
                }
              });
      return Optional.of(offsets);
    } catch (ExecutionException e) {
      LOG.debug("cannot tell how far the monitors are", e);
      return Optional.empty();
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
