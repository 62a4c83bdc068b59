package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.index.EncodedRecord;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/**
 * Records of the event log in a temporary file that has no name. They are all written, and then
 * read once. Its failures are unchecked, so that they are not taken for the agent's.
 */
final class CopiedRange implements SiteClient.Receiver, AutoCloseable {
  private final FileChannel file;
  private DataOutputStream out;
  private @Nullable DataInputStream in;
  private long records;

  CopiedRange() {
    try {
      Path name = Files.createTempFile("chunkwatch-history", "");
      file = FileChannel.open(name, StandardOpenOption.READ, StandardOpenOption.WRITE);
      Files.delete(name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out = newOutput();
  }

  @Override
  public void restart() throws IOException {
    file.truncate(0);
    out = newOutput();
    records = 0;
  }

  @Override
  public void accept(byte[] record) {
    try {
      SiteProtocol.writeBytes(out, record);
      records++;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Null after the last. */
  @Nullable TopicRecord<Envelope> next() {
    try {
      if (in == null) {
        out.flush();
        in =
            new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0))));
      }
      return records-- <= 0
          ? null
          : EncodedRecord.decode(
              AvroCodec.EVENTS, SiteProtocol.readBytes(in, SiteProtocol.MAX_BYTES));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      file.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private DataOutputStream newOutput() {
    return new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
  }
}
