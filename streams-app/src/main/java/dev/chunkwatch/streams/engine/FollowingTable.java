package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.MovedRow;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A table whose rows are about a target's content, and so go with it when it is renamed.
 *
 * @param keepsCopy whether the old key keeps its rows too
 */
record FollowingTable<T>(
    Table<T> table, Reactions.Receiver<KeyTransaction, T> receiver, boolean keepsCopy) {
  List<MovedRow> pack(Rows source) {
    List<MovedRow> rows =
        source.all(table).entrySet().stream()
            .map(
                row ->
                    new MovedRow(
                        table.name(),
                        row.getKey(),
                        ByteBuffer.wrap(StateFormat.encode(row.getValue()))))
            .toList();
    if (!keepsCopy) {
      rows.forEach(row -> source.remove(table, row.getId()));
    }
    return rows;
  }

  void unpack(KeyTransaction transaction, MovedRow row) {
    byte[] value = new byte[row.getValue().remaining()];
    row.getValue().duplicate().get(value);
    receiver.take(transaction, row.getId(), StateFormat.decode(value, table.type()));
  }
}
