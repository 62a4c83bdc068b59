package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.MovedRow;
import java.nio.ByteBuffer;
import java.util.List;

/** A table whose rows are about a target's content, and so go with it when it is renamed. */
public record FollowingTable<T>(Table<T> table, Receiver<T> receiver) {
  /** Takes a row in under the target's new key. */
  public interface Receiver<T> {
    void take(Step step, String id, T row);
  }

  List<MovedRow> pack(Step step) {
    return step.rows().all(table).entrySet().stream()
        .map(
            row ->
                new MovedRow(
                    table.name(),
                    row.getKey(),
                    ByteBuffer.wrap(StateFormat.encode(row.getValue()))))
        .toList();
  }

  void unpack(Step step, MovedRow row) {
    byte[] value = new byte[row.getValue().remaining()];
    row.getValue().duplicate().get(value);
    receiver.take(step, row.getId(), StateFormat.decode(value, table.type()));
  }
}
