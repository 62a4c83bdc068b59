package dev.chunkwatch.cli.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.cli.cluster.TestKafka;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.RangeCursor;
import dev.chunkwatch.kafka.SchemaRegistry;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.UnusableTopicException;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Receiver;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Kafka module's reader and appender. The test is here because the embedded broker is. */
class TopicReaderIT {
  private static TestKafka.Started started;

  private final List<String> keys = new ArrayList<>();
  @AutoClose private final Receiver registry = new Receiver();
  @AutoClose private Admin admin;
  @AutoClose private Producer<String, byte[]> producer;
  @AutoClose private TopicReader reader;
  private KafkaCluster kafka;
  private Topic<Envelope> events;

  @BeforeAll
  static void startBroker(@TempDir Path data) throws Exception {
    started = TestKafka.EMBEDDED.start(data);
  }

  @AfterAll
  static void stopBroker() throws Exception {
    started.broker().close();
  }

  @BeforeEach
  void createTopic() throws Exception {
    Properties client = new Properties();
    client.load(new StringReader(started.clientFile()));
    client.put(SchemaRegistry.URL, registry.url());
    registry.answer(body -> new Receiver.Answer(200, "{\"id\": 1}"));
    kafka =
        new KafkaCluster(Utils.propsToStringMap(client), new Topics(UUID.randomUUID().toString()));
    events = kafka.events();
    admin = kafka.admin();
    admin.createTopics(List.of(new NewTopic(events.name(), 2, (short) 1))).all().get();
    producer = kafka.producer(Map.of());
    producer.partitionsFor(events.name());
    reader = new TopicReader(kafka);
    reader.handle(events, key -> !key.equals("unwanted"), record -> keys.add(record.key()));
  }

  @Test
  void whatIsAppendedIsReadFromItsKeysPartition() throws Exception {
    TopicAppender.appendEvents(kafka, List.of(Map.entry("a", new Revalidate("id", null, null))));
    List<Envelope> values = new ArrayList<>();

    reader.handle(events, key -> true, record -> values.add(record.value()));
    reader.assign(List.of(reader.partitionOf(events, "a")));
    reader.readToEnd();

    assertThat(values).containsExactly(new Envelope(new Revalidate("id", null, null)));
  }

  @Test
  void recordsThatAreAbortedKeylessUnwantedOrUndecodableAreSkipped() throws Exception {
    try (var aborting = kafka.producer(Map.of("transactional.id", events.name()))) {
      aborting.initTransactions();
      aborting.beginTransaction();
      aborting.send(new ProducerRecord<>(events.name(), 0, "aborted", value())).get();
      aborting.abortTransaction();
    }
    send(0, null, value());
    send(0, "unwanted", value());
    send(0, "garbage", new byte[] {1, 2, 3});
    send(0, "tombstone", null);
    send(0, "last", value());

    reader.assign(reader.partitions(events));
    reader.readToEnd();

    assertThat(keys).containsExactly("tombstone", "last");
  }

  @Test
  void anOutageOfTheRegistryLosesAndRepeatsNothing() throws Exception {
    byte[] framed =
        AvroCodec.EVENTS.encode(
            new byte[] {0, 0, 0, 0, 7}, new Envelope(new Revalidate("id", null, null)));
    for (int partition = 0; partition < 2; partition++) {
      send(partition, partition + " before", value());
      send(partition, partition + " framed", framed);
      send(partition, partition + " after", value());
    }
    registry.answer(body -> new Receiver.Answer(503, ""));
    reader.assign(reader.partitions(events));
    assertThatThrownBy(reader::readToEnd).isInstanceOf(SchemaRegistry.Unavailable.class);

    var schema = JsonNodeFactory.instance.objectNode();
    schema.put("schema", AvroCodec.EVENTS.schema().toString());
    registry.answer(body -> new Receiver.Answer(200, schema.toString()));
    reader.readToEnd();

    assertThat(keys)
        .containsExactlyInAnyOrder(
            "0 before", "0 framed", "0 after", "1 before", "1 framed", "1 after");
  }

  @Test
  void aMissingTopicIsNamed() {
    assertThatThrownBy(() -> reader.partitions(kafka.alerts()))
        .isInstanceOf(UnusableTopicException.class)
        .hasMessageContaining("has no topic " + kafka.alerts());
  }

  @Test
  void aCursorGivesExactlyItsRangesInAnyOrderOfPartitions() throws Exception {
    for (int i = 0; i < 4; i++) {
      send(0, "a" + i, value());
      send(1, "b" + i, value());
    }
    try (var bulk = new TopicReader(kafka, RangeCursor.READER_SETTINGS)) {
      var cursor = new RangeCursor<>(bulk, events, key -> true, offsets(1, 0), offsets(3, 1));

      for (int partition : List.of(1, 0, 1, 0, 0)) {
        TopicRecord<Envelope> record = cursor.next(partition);
        keys.add(record == null ? "end" : record.key());
      }
    }

    assertThat(keys).containsExactly("b0", "a1", "end", "a2", "end");
  }

  @Test
  void aCursorFailsIfRetentionHasRemovedItsRange() throws Exception {
    send(0, "removed", value());
    send(0, "kept", value());
    admin.deleteRecords(Map.of(events.partition(0), RecordsToDelete.beforeOffset(1))).all().get();

    try (var bulk = new TopicReader(kafka, RangeCursor.READER_SETTINGS)) {
      var cursor = new RangeCursor<>(bulk, events, key -> true, offsets(0, 0), offsets(2, 0));

      assertThatThrownBy(() -> cursor.next(0)).isInstanceOf(OffsetOutOfRangeException.class);
    }
  }

  private Map<TopicPartition, Long> offsets(long first, long second) {
    return Map.of(events.partition(0), first, events.partition(1), second);
  }

  private static byte[] value() {
    return AvroCodec.EVENTS.encode(new Envelope(new Revalidate("id", null, null)));
  }

  private void send(int partition, String key, byte[] value) throws Exception {
    producer.send(new ProducerRecord<>(events.name(), partition, key, value)).get();
  }
}
