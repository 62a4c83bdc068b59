package dev.chunkwatch.kafka.kept;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads the records of some keys from files that are kept aside, one file after the other. */
final class PartReader implements AutoCloseable {
  /** Stands in place of an offset after a file's last record. */
  private static final long END = -1;

  private final Iterator<Path> files;
  private final int partition;
  private final Predicate<String> keys;
  private @Nullable DataInputStream in;

  PartReader(List<Path> files, int partition, Predicate<String> keys) {
    this.files = files.iterator();
    this.partition = partition;
    this.keys = keys;
  }

  static void write(DataOutputStream out, TopicRecord<Envelope> record) throws IOException {
    byte[] value = AvroCodec.EVENTS.encode(Objects.requireNonNull(record.value()));
    out.writeLong(record.offset());
    out.writeLong(record.time().toEpochMilli());
    out.writeUTF(record.key());
    out.writeInt(value.length);
    out.write(value);
  }

  static void writeEnd(DataOutputStream out) throws IOException {
    out.writeLong(END);
  }

  /** Null after the last. */
  @Nullable TopicRecord<Envelope> next() {
    try {
      while (in != null || files.hasNext()) {
        if (in == null) {
          in = DurableFile.openCompressed(files.next());
        }
        long offset = in.readLong();
        if (offset == END) {
          // Reading to the end checks the checksum.
          in.readAllBytes();
          close();
          continue;
        }
        Instant time = Instant.ofEpochMilli(in.readLong());
        String key = in.readUTF();
        byte[] value = in.readNBytes(in.readInt());
        if (keys.test(key)) {
          return new TopicRecord<>(key, AvroCodec.EVENTS.decode(value), partition, offset, time);
        }
      }
      return null;
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  static UncheckedIOException unreadable(IOException why) {
    return new UncheckedIOException(
        new IOException("cannot read the history that the data folder keeps aside: " + why, why));
  }

  @Override
  public void close() {
    try {
      if (in != null) {
        in.close();
      }
      in = null;
    } catch (IOException e) {
      throw unreadable(e);
    }
  }
}
