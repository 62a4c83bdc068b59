package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Maps one key's encoded rows to entries of the store. Those that nearly every record needs share
 * one entry, the <em>head</em>, since a look-up costs more than its bytes: the rows without an id,
 * and those of a {@link Table#few} table. Every other row has an entry of its own, as has a large
 * one without an id, for which the head keeps a mark.
 */
final class KeyRowLayout {
  private static final int LARGE_BYTES = 4096;
  private static final byte[] MARK = {};

  private final PartitionStore store;
  private final String prefix;
  private final Head head;
  private boolean headChanged;

  /** By name: the entries that {@link #flush} is to store, or with null to delete. */
  private final Map<String, byte @Nullable []> changes = new LinkedHashMap<>();

  private static final class Head {
    final TreeMap<String, byte[]> rows = new TreeMap<>();
  }

  KeyRowLayout(PartitionStore store, Key key) {
    this.store = store;
    prefix = key + "\0";
    byte[] stored = store.get(prefix);
    head = stored == null ? new Head() : StateFormat.decode(stored, Head.class);
  }

  byte @Nullable [] get(Table<?> table, String id) {
    String name = nameOf(table, id);
    if (!isInHead(table, id)) {
      return store.get(prefix + name);
    }
    byte[] row = head.rows.get(name);
    return isMark(row) ? store.get(prefix + name) : row;
  }

  /** Notes a row for {@link #flush} to store, or with null to delete. */
  void set(Table<?> table, String id, byte @Nullable [] row) {
    String name = nameOf(table, id);
    if (!isInHead(table, id)) {
      changes.put(name, row);
      return;
    }
    boolean large = !table.few() && row != null && row.length > LARGE_BYTES;
    if (large || isMark(head.rows.get(name))) {
      changes.put(name, large ? row : null);
    }
    head.rows.compute(name, (same, old) -> large ? MARK : row);
    headChanged = true;
  }

  /** Makes all changes, or none if an entry is too large. */
  void flush() {
    if (headChanged) {
      changes.put("", StateFormat.encode(head));
    }
    changes.forEach(
        (name, row) -> {
          if (row != null) {
            RecordSize.check("a row of state", prefix + name, row);
          }
        });
    changes.forEach(this::write);
  }

  /**
   * Visits in order the rows whose ids start with {@code idPrefix}, from the id {@code from} on,
   * for as long as the visitor returns true.
   */
  void scan(Table<?> table, String idPrefix, String from, BiPredicate<String, byte[]> visitor) {
    String start = nameOf(table, from);
    String end = after(nameOf(table, idPrefix));
    int skip = nameOf(table, "").length();
    for (var row : head.rows.subMap(start, end).entrySet()) {
      if (!isMark(row.getValue()) && !visitor.test(row.getKey().substring(skip), row.getValue())) {
        return;
      }
    }
    if (!table.few()) {
      store.scan(
          prefix + start,
          prefix + end,
          (name, row) -> visitor.test(name.substring(prefix.length() + skip), row));
    }
  }

  /** Deletes all that is stored under the key. */
  void erase() {
    List<String> names = new ArrayList<>();
    store.scan(prefix, after(prefix), (name, row) -> names.add(name));
    names.forEach(store::delete);
  }

  private void write(String name, byte @Nullable [] row) {
    if (row == null) {
      store.delete(prefix + name);
    } else {
      store.put(prefix + name, row);
    }
  }

  private static boolean isMark(byte @Nullable [] row) {
    return row != null && row.length == 0;
  }

  private static boolean isInHead(Table<?> table, String id) {
    return table.few() || id.isEmpty();
  }

  private static String nameOf(Table<?> table, String id) {
    return table.name() + "\0" + id;
  }

  /** The first text after all that start with this one. */
  private static String after(String start) {
    int last = start.length() - 1;
    return start.substring(0, last) + (char) (start.charAt(last) + 1);
  }
}
