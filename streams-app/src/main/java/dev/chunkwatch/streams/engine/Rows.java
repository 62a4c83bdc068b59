package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state under one key while one record is handled. Changes reach the store only on {@link
 * #commit}, so a record that fails half-way leaves no trace.
 */
public final class Rows {
  /** The id of the row in a table that has only one. */
  private static final String ONLY = "";

  private final Store store;
  private final String prefix;
  private final Map<String, Map<String, Row>> tables = new HashMap<>();

  private static final class Row {
    @Nullable Object value;
    boolean changed;
  }

  Rows(Store store, Key key) {
    this.store = store;
    prefix = key + "\0";
  }

  public <T> @Nullable T get(Table<T> table, String id) {
    Map<String, Row> rows = rowsOf(table);
    Row row = rows.get(id);
    if (row == null) {
      row = new Row();
      byte[] stored = store.get(prefixOf(table) + id);
      row.value = stored == null ? null : StateFormat.decode(stored, table.type());
      rows.put(id, row);
    }
    return table.type().cast(row.value);
  }

  /** The row of a table that has only one. */
  public <T> @Nullable T get(Table<T> table) {
    return get(table, ONLY);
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

  /** A copy of the table, by id. */
  public <T> SortedMap<String, T> all(Table<T> table) {
    return all(table, "");
  }

  /** The rows whose ids start with {@code idPrefix}. */
  public <T> SortedMap<String, T> all(Table<T> table, String idPrefix) {
    Map<String, Row> rows = rowsOf(table);
    int skip = prefixOf(table).length();
    scan(
        prefixOf(table) + idPrefix,
        (key, stored) ->
            rows.computeIfAbsent(
                key.substring(skip),
                id -> {
                  Row row = new Row();
                  row.value = StateFormat.decode(stored, table.type());
                  return row;
                }));
    SortedMap<String, T> all = new TreeMap<>();
    rows.forEach(
        (id, row) -> {
          if (row.value != null && id.startsWith(idPrefix)) {
            all.put(id, table.type().cast(row.value));
          }
        });
    return all;
  }

  public void clear(Table<?> table) {
    removeIf(table, id -> true);
  }

  /** Removes rows by their ids, without reading them. */
  public void removeIf(Table<?> table, Predicate<String> doomed) {
    Set<String> ids = new HashSet<>(rowsOf(table).keySet());
    int skip = prefixOf(table).length();
    scan(prefixOf(table), (key, stored) -> ids.add(key.substring(skip)));
    ids.stream().filter(doomed).forEach(id -> set(table, id, null));
  }

  void commit() {
    Map<String, Optional<byte[]>> changes = new HashMap<>();
    tables.forEach(
        (table, rows) ->
            rows.forEach(
                (id, row) -> {
                  if (row.changed) {
                    Optional<byte[]> bytes =
                        Optional.ofNullable(row.value).map(StateFormat::encode);
                    changes.put(prefix + table + "\0" + id, bytes);
                  }
                }));
    changes.forEach(
        (key, bytes) -> bytes.ifPresentOrElse(b -> store.put(key, b), () -> store.delete(key)));
  }

  /** Deletes all that is stored under the key, in place of a commit. */
  void erase() {
    List<String> keys = new ArrayList<>();
    scan(prefix, (key, stored) -> keys.add(key));
    keys.forEach(store::delete);
  }

  private void set(Table<?> table, String id, @Nullable Object value) {
    Row row = rowsOf(table).computeIfAbsent(id, unused -> new Row());
    row.value = value;
    row.changed = true;
  }

  private Map<String, Row> rowsOf(Table<?> table) {
    return tables.computeIfAbsent(table.name(), unused -> new HashMap<>());
  }

  private String prefixOf(Table<?> table) {
    return prefix + table.name() + "\0";
  }

  private void scan(String start, BiConsumer<String, byte[]> visitor) {
    int last = start.length() - 1;
    store.scan(start, start.substring(0, last) + (char) (start.charAt(last) + 1), visitor);
  }
}
