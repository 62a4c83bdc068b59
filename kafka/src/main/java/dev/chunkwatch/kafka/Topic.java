package dev.chunkwatch.kafka;

import dev.chunkwatch.schemas.AvroCodec;
import java.nio.ByteBuffer;
import java.util.OptionalInt;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/**
 * One Avro topic, and the encoding of its values. With a schema registry they are written in
 * Confluent's wire format: a zero byte, the schema's id, the body. Without one, or before it has
 * first answered, they are written in Avro's single-object encoding. Both are read.
 */
public final class Topic<T extends SpecificRecordBase> {
  private static final byte MAGIC = 0;
  private static final int HEADER_BYTES = 1 + Integer.BYTES;

  private final String name;
  private final AvroCodec<T> codec;
  private final @Nullable SchemaRegistry registry;

  Topic(String name, AvroCodec<T> codec, @Nullable SchemaRegistry registry) {
    this.name = name;
    this.codec = codec;
    this.registry = registry;
  }

  public String name() {
    return name;
  }

  public TopicPartition partition(int number) {
    return new TopicPartition(name, number);
  }

  public byte[] encode(T value) {
    OptionalInt id =
        registry == null ? OptionalInt.empty() : registry.idIfAvailable(subject(), codec.schema());
    return id.isEmpty()
        ? codec.encode(value)
        : codec.encode(
            ByteBuffer.allocate(HEADER_BYTES).put(MAGIC).putInt(id.getAsInt()).array(), value);
  }

  public ProducerRecord<String, byte[]> record(Object key, T value) {
    return new ProducerRecord<>(name, key.toString(), encode(value));
  }

  /**
   * Reads a value.
   *
   * @throws SerializationException if it will never be readable
   * @throws SchemaRegistry.Unavailable if it may be later, and so must not be skipped
   */
  public T decode(byte[] bytes) {
    if (bytes.length < HEADER_BYTES || bytes[0] != MAGIC) {
      return codec.decode(bytes);
    }
    if (registry == null) {
      throw new SerializationException(
          "the value names a registry's schema, and the Kafka client file has no "
              + SchemaRegistry.URL);
    }
    return codec.decode(registry.schema(ByteBuffer.wrap(bytes).getInt(1)), bytes, HEADER_BYTES);
  }

  /**
   * Registers the schema of this topic, if there is a registry.
   *
   * @throws SchemaRegistry.Unavailable with the reason if that fails
   */
  public void register() {
    if (registry != null) {
      registry.id(subject(), codec.schema());
    }
  }

  @Override
  public String toString() {
    return name;
  }

  private String subject() {
    return name + "-value";
  }
}
