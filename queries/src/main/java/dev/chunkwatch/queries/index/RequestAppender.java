package dev.chunkwatch.queries.index;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.queries.records.QueryException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Appends all commands' requests through one producer, since to connect takes longer than that. */
final class RequestAppender implements AutoCloseable {
  private final KafkaCluster kafka;
  private @Nullable TopicAppender<Envelope> log;

  RequestAppender(KafkaCluster kafka) {
    this.kafka = kafka;
  }

  void append(List<? extends Map.Entry<String, ?>> keysAndBodies) throws InterruptedException {
    try {
      connected().sendAll(keysAndBodies, Envelope::new);
    } catch (ExecutionException | KafkaException | IllegalStateException e) {
      // Some failures leave a producer unusable. Another thread's close gives the last of these.
      close();
      throw new QueryException(kafka.describeFailure(e), e);
    }
  }

  private synchronized TopicAppender<Envelope> connected() {
    if (log == null) {
      log = new TopicAppender<>(kafka, kafka.events(), TopicAppender.INTERACTIVE);
    }
    return log;
  }

  /** Disconnects, until the next request. */
  @Override
  public synchronized void close() {
    if (log != null) {
      log.close();
      log = null;
    }
  }
}
