package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state under one key while one record is handled. Changes reach the store only on {@link
 * #commit}, so a record that fails half-way leaves no trace.
 */
public final class Rows implements RowReader {
  private final KeyRowLayout layout;
  private final IdentityHashMap<Table<?>, Map<String, Row>> tables = new IdentityHashMap<>();

  private static final class Row {
    @Nullable Object value;
    boolean changed;

    /** Whether the store is known not to have it. */
    boolean absent;
  }

  Rows(PartitionStore store, Key key) {
    layout = new KeyRowLayout(store, key);
  }

  @Override
  public <T> @Nullable T get(Table<T> table, String id) {
    Map<String, Row> rows = rowsOf(table);
    Row row = rows.get(id);
    if (row == null) {
      row = decode(table, layout.get(table, id));
      rows.put(id, row);
    }
    return table.type().cast(row.value);
  }

  /** A row to change in place, made if it is not there. */
  public <T> T edit(Table<T> table, String id, Supplier<T> fresh) {
    T value = get(table, id);
    return put(table, id, value == null ? fresh.get() : value);
  }

  public <T> T edit(Table<T> table, Supplier<T> fresh) {
    return edit(table, ONLY, fresh);
  }

  public <T> T put(Table<T> table, String id, T value) {
    set(table, id, value);
    return value;
  }

  public <T> void put(Table<T> table, T value) {
    set(table, ONLY, value);
  }

  public void remove(Table<?> table, String id) {
    if (get(table, id) != null) {
      set(table, id, null);
    }
  }

  public void remove(Table<?> table) {
    remove(table, ONLY);
  }

  @Override
  public <T> Part<T> part(Table<T> table, String idPrefix, String from, long maxBytes) {
    Map<String, Row> rows = rowsOf(table);
    var read =
        new Object() {
          long bytes;
          @Nullable String next;
        };
    layout.scan(
        table,
        idPrefix,
        from,
        (id, stored) -> {
          if (read.bytes >= maxBytes) {
            read.next = id;
            return false;
          }
          read.bytes += stored.length;
          rows.computeIfAbsent(id, unused -> decode(table, stored));
          return true;
        });
    SortedMap<String, T> found = new TreeMap<>();
    rows.forEach(
        (id, row) -> {
          if (row.value != null && id.startsWith(idPrefix)) {
            found.put(id, table.type().cast(row.value));
          }
        });
    return new Part<>(
        read.next == null ? found.tailMap(from) : found.subMap(from, read.next), read.next);
  }

  public void clear(Table<?> table) {
    removeIf(table, id -> true);
  }

  /** Removes rows by their ids, without reading them. */
  public void removeIf(Table<?> table, Predicate<String> unwanted) {
    Set<String> ids = new HashSet<>(rowsOf(table).keySet());
    layout.scan(
        table,
        "",
        "",
        (id, stored) -> {
          ids.add(id);
          return true;
        });
    ids.stream().filter(unwanted).forEach(id -> set(table, id, null));
  }

  void commit() {
    tables.forEach(
        (table, rows) ->
            rows.forEach(
                (id, row) -> {
                  if (row.changed && (row.value != null || !row.absent)) {
                    byte[] bytes = row.value == null ? null : StateFormat.encode(row.value);
                    layout.set(table, id, bytes);
                  }
                }));
    layout.flush();
  }

  /** Deletes all that is stored under the key, in place of a commit. */
  void erase() {
    layout.erase();
  }

  private static Row decode(Table<?> table, byte @Nullable [] stored) {
    Row row = new Row();
    row.absent = stored == null;
    row.value = stored == null ? null : StateFormat.decode(stored, table.type());
    return row;
  }

  private void set(Table<?> table, String id, @Nullable Object value) {
    Row row = rowsOf(table).computeIfAbsent(id, unused -> new Row());
    row.value = value;
    row.changed = true;
  }

  private Map<String, Row> rowsOf(Table<?> table) {
    Map<String, Row> rows = tables.get(table);
    if (rows == null) {
      rows = new HashMap<>();
      tables.put(table, rows);
    }
    return rows;
  }
}
