package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Maps one key's encoded rows to entries of the store. Those that nearly every record needs are in
 * the {@link KeyHead}, since a look-up costs more than its bytes: the rows without an id, and as
 * many others as their {@link Table.Placement} says. Every other row has an entry of its own, as
 * has a large one without an id, for which the head keeps a mark.
 */
final class KeyRowLayout {
  /** The head has a small row of each table at most, and a few more of some. */
  static final int MAX_HEAD_BYTES = 512 << 10;

  private static final int LARGE_BYTES = 4096;
  private static final int MAX_BUSY_ROWS = 4;
  private static final byte[] MARK = {};

  private final PartitionStore store;
  private final String prefix;
  private final KeyHead head;

  KeyRowLayout(PartitionStore store, Key key) {
    this.store = store;
    prefix = key + "\0";
    head = new KeyHead(store, prefix);
  }

  /** Whether the store had nothing under the key when this was made. */
  boolean isNew() {
    return head.isNew();
  }

  /** The key under which the row would have an entry of its own. */
  String entryOf(Table<?> table, String id) {
    return prefix + nameOf(table, id);
  }

  int prefixLength() {
    return prefix.length();
  }

  byte @Nullable [] get(Table<?> table, String id) {
    String name = nameOf(table, id);
    byte[] row = head.get(name);
    return isMark(row) || (row == null && !isAlwaysInHead(table, id))
        ? store.get(prefix + name)
        : row;
  }

  /**
   * Stores a row, or with null deletes it. One in the head waits for {@link #flush}.
   *
   * @param added whether the row is known not to be stored yet
   */
  void set(Table<?> table, String id, byte @Nullable [] row, boolean added) {
    String name = nameOf(table, id);
    byte[] old = head.get(name);
    boolean large =
        table.placement() != Table.Placement.FEW
            && row != null
            && row.length + id.length() > LARGE_BYTES;
    if (isAlwaysInHead(table, id)) {
      if (large || isMark(old)) {
        write(name, large ? row : null);
      }
      if (!large || !isMark(old)) {
        head.set(name, large ? MARK : row);
      }
    } else if (!large && (old != null || (added && hasRoom(table)))) {
      head.set(name, row);
    } else {
      if (old != null) {
        head.set(name, null);
      }
      write(name, row);
    }
  }

  void flush() {
    head.flush();
  }

  /**
   * Visits the rows whose ids start with {@code idPrefix}, from the id {@code from} on, for as long
   * as the visitor returns true. They come in order, except that those in the head come first.
   */
  void scan(Table<?> table, String idPrefix, String from, BiPredicate<String, byte[]> visitor) {
    String start = nameOf(table, from);
    String end = after(nameOf(table, idPrefix));
    int skip = nameOf(table, "").length();
    for (var row : head.between(start, end).entrySet()) {
      if (!isMark(row.getValue()) && !visitor.test(row.getKey().substring(skip), row.getValue())) {
        return;
      }
    }
    if (table.placement() != Table.Placement.FEW) {
      store.scan(
          prefix + start,
          prefix + end,
          (name, row) -> visitor.test(name.substring(prefix.length() + skip), row));
    }
  }

  /** Deletes all that is stored under the key. This object is of no use afterwards. */
  void erase() {
    List<String> names = new ArrayList<>();
    store.scan(prefix, after(prefix), (name, row) -> names.add(name));
    names.forEach(store::delete);
  }

  private boolean hasRoom(Table<?> table) {
    String all = nameOf(table, "");
    return table.placement() == Table.Placement.BUSY
        && head.between(all, after(all)).size() < MAX_BUSY_ROWS;
  }

  private void write(String name, byte @Nullable [] row) {
    if (row == null) {
      store.delete(prefix + name);
    } else {
      store.put(prefix + name, row);
      head.require();
    }
  }

  private static boolean isMark(byte @Nullable [] row) {
    return row != null && row.length == 0;
  }

  private static boolean isAlwaysInHead(Table<?> table, String id) {
    return table.placement() == Table.Placement.FEW || id.isEmpty();
  }

  private static String nameOf(Table<?> table, String id) {
    return table.name() + "\0" + id;
  }

  /** The first text after all that start with this one. */
  static String after(String start) {
    int last = start.length() - 1;
    return start.substring(0, last) + (char) (start.charAt(last) + 1);
  }
}
