package dev.chunkwatch.queries.site;

import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.access.SocketConnection;
import dev.chunkwatch.queries.index.EncodedRecord;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.avro.specific.SpecificRecordBase;

/** The answer to one question, on its way to a caller who may be slow, or gone. */
final class Reply {
  private static final int BUFFER_BYTES = 64 << 10;

  private final SocketConnection caller;
  private final ByteArrayOutputStream frames = new ByteArrayOutputStream();
  private final DataOutputStream out = new DataOutputStream(frames);

  /** Held while whole frames are written, so that no WORKING falls inside one. */
  private final ReentrantLock writing = new ReentrantLock();

  Reply(SocketConnection caller) {
    this.caller = caller;
  }

  <T extends SpecificRecordBase> void record(AvroCodec<T> codec, TopicRecord<T> record) {
    try {
      out.write(SiteProtocol.RECORD);
      SiteProtocol.writeBytes(out, EncodedRecord.encode(codec, record));
      if (frames.size() >= BUFFER_BYTES) {
        flush();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void end(SiteProtocol.Message result) throws IOException {
    out.write(SiteProtocol.END);
    SiteProtocol.writeBytes(out, result.bytes());
    flush();
  }

  void fail(String message) throws IOException {
    out.write(SiteProtocol.FAILED);
    SiteProtocol.writeText(out, message);
    flush();
  }

  /** Tells the caller that the agent is not frozen. It never waits, and any thread may call it. */
  void showWork() {
    if (writing.tryLock()) {
      try {
        caller.offer(SiteProtocol.WORKING);
      } finally {
        writing.unlock();
      }
    }
  }

  private void flush() throws IOException {
    writing.lock();
    try {
      frames.writeTo(caller.out);
      caller.out.flush();
      frames.reset();
    } finally {
      writing.unlock();
    }
  }
}
