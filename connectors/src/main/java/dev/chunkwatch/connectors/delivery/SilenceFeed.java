package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.UnusableTopicException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;

/**
 * Follows the silences topic for all destinations. If the topic is missing or forbidden, it logs
 * that and reports no silences, so that alerts still go out.
 */
public final class SilenceFeed implements Runnable {
  private static final Duration POLL = Duration.ofMillis(250);

  private final KafkaCluster kafka;
  private final CountDownLatch closed;
  private final CompletableFuture<Throwable> failure;
  private final Retries retries;
  private volatile @Nullable Silences current;

  public SilenceFeed(
      KafkaCluster kafka, CountDownLatch closed, CompletableFuture<Throwable> failure) {
    this.kafka = kafka;
    this.closed = closed;
    this.failure = failure;
    retries =
        new Retries(
            new RetryPolicy(Duration.ofSeconds(1), Duration.ofSeconds(10)),
            "read the silences in " + kafka.silences());
  }

  /** Null until the topic has been read. It stays the same object until something changes. */
  @Nullable Silences current() {
    return current;
  }

  @Override
  public void run() {
    try {
      while (closed.getCount() > 0) {
        try {
          follow();
        } catch (UnusableTopicException | AuthorizationException e) {
          current = Silences.NONE;
          retries.waitAfter(e, closed);
        } catch (KafkaException e) {
          retries.waitAfter(e, closed);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException | Error e) {
      failure.complete(e);
    }
  }

  private void follow() {
    Map<String, Silence> byKey = new HashMap<>();
    try (TopicReader reader = new TopicReader(kafka, Map.of())) {
      reader.handle(
          kafka.silences(),
          key -> true,
          record -> byKey.compute(record.key(), (key, old) -> record.value()));
      reader.assign(reader.partitions(kafka.silences()));
      reader.readToEnd();
      retries.succeeded();
      while (closed.getCount() > 0) {
        Silences now = Silences.at(Instant.now(), byKey.values());
        if (!now.equals(current)) {
          current = now;
        }
        reader.poll(POLL);
      }
    }
  }
}
