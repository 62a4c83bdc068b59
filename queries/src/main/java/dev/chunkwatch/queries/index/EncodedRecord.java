package dev.chunkwatch.queries.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.schemas.AvroCodec;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import org.apache.avro.specific.SpecificRecordBase;

/** A record as the index stores it and the socket carries it. */
public final class EncodedRecord {
  private static final int HEADER_BYTES = 2 * Integer.BYTES + 2 * Long.BYTES;

  private EncodedRecord() {}

  /** Partition, offset, time, the key's length, the key, and the value unless it is a tombstone. */
  public static <T extends SpecificRecordBase> byte[] encode(
      AvroCodec<T> codec, TopicRecord<T> record) {
    byte[] key = record.key().getBytes(UTF_8);
    byte[] value = record.value() == null ? new byte[0] : codec.encode(record.value());
    return ByteBuffer.allocate(HEADER_BYTES + key.length + value.length)
        .putInt(record.partition())
        .putLong(record.offset())
        .putLong(record.time().toEpochMilli())
        .putInt(key.length)
        .put(key)
        .put(value)
        .array();
  }

  public static int partition(byte[] encoded) {
    return ByteBuffer.wrap(encoded).getInt();
  }

  public static long offset(byte[] encoded) {
    return ByteBuffer.wrap(encoded).getLong(Integer.BYTES);
  }

  public static <T extends SpecificRecordBase> TopicRecord<T> decode(
      AvroCodec<T> codec, byte[] encoded) {
    ByteBuffer header = ByteBuffer.wrap(encoded);
    int partition = header.getInt();
    long offset = header.getLong();
    Instant time = Instant.ofEpochMilli(header.getLong());
    int keyLength = header.getInt();
    byte[] value = Arrays.copyOfRange(encoded, HEADER_BYTES + keyLength, encoded.length);
    return new TopicRecord<>(
        new String(encoded, HEADER_BYTES, keyLength, UTF_8),
        value.length == 0 ? null : codec.decode(value),
        partition,
        offset,
        time);
  }
}
