package dev.chunkwatch.queries.history;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps batches in a temporary file, since a history can be larger than memory. The file is
 * unlinked as it is opened, so it goes away with this object or the process.
 */
final class BatchSpillFile {
  private @Nullable FileChannel file;
  private long length;

  boolean isEmpty() {
    return length == 0;
  }

  void clear() {
    length = 0;
  }

  void add(Batch batch) {
    byte[] bytes = AvroCodec.EVENTS.encode(new Envelope(batch));
    ByteBuffer framed = ByteBuffer.allocate(Integer.BYTES + bytes.length);
    framed.putInt(bytes.length).put(bytes).flip();
    try {
      if (file == null) {
        file =
            FileChannel.open(
                Files.createTempFile("chunkwatch-history", ""), READ, WRITE, DELETE_ON_CLOSE);
      }
      while (framed.hasRemaining()) {
        length += file.write(framed, length);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void forEach(Consumer<Batch> visitor) throws IOException {
    if (file == null) {
      return;
    }
    DataInputStream in = new DataInputStream(Channels.newInputStream(file.position(0)));
    while (file.position() < length) {
      visitor.accept((Batch) AvroCodec.EVENTS.decode(in.readNBytes(in.readInt())).getBody());
    }
  }
}
