package dev.chunkwatch.agent.spool;

import dev.chunkwatch.agent.translate.UnusableEntryException;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.ProgressClosedTarget;
import dev.chunkwatch.avro.ProgressHeader;
import dev.chunkwatch.avro.ProgressLastSent;
import dev.chunkwatch.avro.ProgressOpenTarget;
import dev.chunkwatch.avro.ProgressRecord;
import dev.chunkwatch.avro.ProgressWriter;
import java.io.BufferedInputStream;
import java.io.DataInput;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * Converts a {@code .shipped} file of release 0.1.0 to Avro records, and the next save replaces it.
 * That release wrote the same fields in the same order with {@link java.io.DataOutput}.
 */
final class ProgressMigration {
  private static final int OLD_VERSION = 2;

  private ProgressMigration() {}

  /**
   * Consumes nothing. The old version number begins with a zero byte, and Avro's header does not.
   */
  static boolean isOldFormat(BufferedInputStream in) throws IOException {
    in.mark(1);
    int first = in.read();
    in.reset();
    return first == 0;
  }

  static void convert(DataInput in, Consumer<ProgressRecord> records) throws IOException {
    UnusableEntryException.unless(in.readInt() == OLD_VERSION);
    Consumer<Object> bodies = body -> records.accept(new ProgressRecord(body));
    bodies.accept(header(in));
    for (int left = in.readInt(); left > 0; left--) {
      bodies.accept(
          new ProgressOpenTarget(
              in.readInt(),
              in.readUTF(),
              Family.valueOf(in.readUTF()),
              in.readBoolean(),
              in.readBoolean(),
              false,
              null));
    }
    for (int left = in.readInt(); left > 0; left--) {
      bodies.accept(new ProgressClosedTarget(in.readUTF()));
    }
    for (int left = in.readInt(); left > 0; left--) {
      bodies.accept(new ProgressLastSent(in.readUTF(), in.readLong()));
    }
  }

  private static ProgressHeader header(DataInput in) throws IOException {
    return new ProgressHeader(
        in.readLong(),
        in.readLong(),
        in.readInt(),
        in.readLong(),
        in.readLong(),
        in.readUTF(),
        in.readBoolean(),
        in.readBoolean(),
        in.readBoolean() ? in.readInt() : null,
        in.readBoolean() ? in.readInt() : null,
        in.readBoolean() ? writer(in) : null);
  }

  private static ProgressWriter writer(DataInput in) throws IOException {
    return new ProgressWriter(
        in.readInt(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readUTF(),
        in.readUTF(),
        in.readUTF(),
        in.readUTF());
  }
}
