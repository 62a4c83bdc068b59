package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.MovedRow;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A table whose rows are about a target's content, and so go with it when it is renamed. The new
 * key has another clock, so a reading of {@link RuleContext#clock} in a row must be taken anew
 * there.
 *
 * @param keepsCopy whether the old key keeps its rows too
 */
public record FollowingTable<T>(Table<T> table, Receiver<T> receiver, boolean keepsCopy) {
  /** Takes a row in under the target's new key. */
  public interface Receiver<T> {
    void take(RuleContext step, String id, T row);
  }

  List<MovedRow> pack(RuleContext step) {
    List<MovedRow> rows =
        step.rows().all(table).entrySet().stream()
            .map(
                row ->
                    new MovedRow(
                        table.name(),
                        row.getKey(),
                        ByteBuffer.wrap(StateFormat.encode(row.getValue()))))
            .toList();
    if (!keepsCopy) {
      rows.forEach(row -> step.rows().remove(table, row.getId()));
    }
    return rows;
  }

  void unpack(RuleContext step, MovedRow row) {
    byte[] value = new byte[row.getValue().remaining()];
    row.getValue().duplicate().get(value);
    receiver.take(step, row.getId(), StateFormat.decode(value, table.type()));
  }
}
