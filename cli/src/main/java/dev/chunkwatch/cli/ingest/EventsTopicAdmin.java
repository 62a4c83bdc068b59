package dev.chunkwatch.cli.ingest;

import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;

/** What {@code ingest} asks Kafka about the events topic. */
record EventsTopicAdmin(KafkaCluster kafka) {
  /** The topic's id, which changes if the topic is deleted and created again. */
  String id() throws InterruptedException {
    try (Admin admin = kafka.admin()) {
      return describe(admin).topicId().toString();
    } catch (ExecutionException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  /** Waits until the monitors have read all that the topic holds now. */
  void awaitMonitors(Duration timeout) throws InterruptedException {
    Instant limit = MonotonicClock.after(timeout);
    try (Admin admin = kafka.admin()) {
      Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
      describe(admin)
          .partitions()
          .forEach(
              one ->
                  latest.put(
                      new TopicPartition(kafka.topics().events(), one.partition()),
                      OffsetSpec.latest()));
      var ends = admin.listOffsets(latest).all().get();
      while (!MonotonicClock.hasPassed(limit)) {
        var read =
            admin
                .listConsumerGroupOffsets(kafka.topics().monitorGroup())
                .partitionsToOffsetAndMetadata()
                .get();
        if (ends.entrySet().stream()
            .allMatch(
                end ->
                    read.get(end.getKey()) != null
                        && read.get(end.getKey()).offset() >= end.getValue().offset())) {
          return;
        }
        TimeUnit.MILLISECONDS.sleep(100);
      }
    } catch (ExecutionException e) {
      // Waiting is optional, and an agent's account may not be allowed to read the group's offsets.
    }
  }

  private TopicDescription describe(Admin admin) throws ExecutionException, InterruptedException {
    return admin
        .describeTopics(List.of(kafka.topics().events()))
        .allTopicNames()
        .get()
        .values()
        .iterator()
        .next();
  }
}
