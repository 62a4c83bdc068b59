package dev.chunkwatch.cli.process;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.schemas.AvroCodec;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.StreamsConfig;

/**
 * Does what is slow only the first time, while a process waits for the embedded broker. That starts
 * on one core, and nothing that needs Kafka can begin before it has.
 */
public final class Preloading {
  private Preloading() {}

  public static void forAgent() {
    AvroCodec.EVENTS.encode(new Envelope(new Settled("")));
    ProducerConfig.configNames();
  }

  public static void forStack() {
    AdminClientConfig.configNames();
    AvroCodec.EVENTS.decode(AvroCodec.EVENTS.encode(new Envelope(new Settled(""))));
    ProducerConfig.configNames();
    ConsumerConfig.configNames();
    StreamsConfig.configDef();
  }
}
