package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.CachedTable.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state under one key, which stays decoded from one record to the next. A record works on
 * copies of the rows, and {@link #commit} adopts them, so one that fails half-way leaves no trace.
 * Rows are encoded only on {@link #flush}.
 */
public final class Rows implements RowReader {
  /** A flush drops a table that is larger, such as pages of digests that nobody reads for long. */
  private static final int MAX_KEPT_TABLE_BYTES = 16 << 10;

  /** About what a key, and each of its tables, takes on the heap without any row. */
  private static final int KEY_BYTES = 2000;

  private static final int TABLE_BYTES = 120;

  private static final Object NO_ROW = new Object();

  private final Key key;
  private final KeyRowLayout layout;
  private final List<CachedTable> tables = new ArrayList<>();
  private final List<Row> drafts = new ArrayList<>();

  /** The same tables, by {@link Table#number}. */
  private @Nullable CachedTable[] byNumber = new CachedTable[0];

  /**
   * Likewise: what {@link #get} has returned for the row without an id and may return again, or
   * {@link #NO_ROW}. Each record asks for dozens of those, and most are not there.
   */
  private @Nullable Object[] shown = new Object[0];

  /** Whether a table that is not here has no rows. */
  private boolean othersEmpty;

  private long bytes;

  Rows(PartitionStore store, Key key) {
    this.key = key;
    layout = new KeyRowLayout(store, key);
    RecordSize.checkKey(key, KeyRowLayout.MAX_HEAD_BYTES);
    othersEmpty = layout.isNew();
  }

  @Override
  public <T> @Nullable T get(Table<T> table, String id) {
    return table.type().cast(valueOf(cached(table).row(id)));
  }

  @Override
  public <T> @Nullable T get(Table<T> table) {
    int number = table.number();
    Object value = number < shown.length ? shown[number] : null;
    if (value == null) {
      value = Objects.requireNonNullElse(valueOf(cached(table).row(ONLY)), NO_ROW);
      shown[number] = value;
    }
    return value == NO_ROW ? null : table.type().cast(value);
  }

  /** A row to change in place, made if it is not there. */
  public <T> T edit(Table<T> table, String id, Supplier<T> fresh) {
    Row row = cached(table).row(id);
    T found = table.type().cast(valueOf(row));
    T value = found == null ? fresh.get() : found;
    change(row, value);
    return value;
  }

  public <T> T edit(Table<T> table, Supplier<T> fresh) {
    return edit(table, ONLY, fresh);
  }

  public <T> T put(Table<T> table, String id, T value) {
    change(cached(table).row(id), value);
    return value;
  }

  public <T> void put(Table<T> table, T value) {
    put(table, ONLY, value);
  }

  public void remove(Table<?> table, String id) {
    Row row = cached(table).row(id);
    if ((row.drafted ? row.draft : row.value()) != null) {
      change(row, null);
    }
  }

  public void remove(Table<?> table) {
    if (get(table) != null) {
      remove(table, ONLY);
    }
  }

  @Override
  public <T> Part<T> part(Table<T> table, String idPrefix, String from, long maxBytes) {
    CachedTable cached = cached(table);
    String next = cached.read(idPrefix, from, maxBytes);
    SortedMap<String, T> found = new TreeMap<>();
    for (Row row : cached.between(idPrefix, from, next).values()) {
      Object value = valueOf(row);
      if (value != null) {
        found.put(row.id, table.type().cast(value));
      }
    }
    return new Part<>(found, next);
  }

  public void clear(Table<?> table) {
    removeIf(table, id -> true);
  }

  /** Removes rows by their ids, without reading them. */
  public void removeIf(Table<?> table, Predicate<String> unwanted) {
    CachedTable cached = cached(table);
    cached.forEachId(
        id -> {
          if (unwanted.test(id)) {
            change(cached.row(id), null);
          }
        });
  }

  Key key() {
    return key;
  }

  /** Adopts all changes, or none if a row would be too large to store. */
  void commit() {
    for (Row row : drafts) {
      if (row.changed) {
        measure(row);
      }
    }
    for (Row row : drafts) {
      if (row.changed) {
        row.commit();
      }
    }
    discardDrafts();
  }

  /** Forgets all changes since the last commit. */
  void discardDrafts() {
    for (Row row : drafts) {
      shown[row.owner().table.number()] = null;
      row.draft = null;
      row.drafted = false;
      row.changed = false;
    }
    drafts.clear();
  }

  /** Stores what has been committed. Only between two records. */
  void flush() {
    tables.forEach(CachedTable::flush);
    layout.flush();
    for (int i = tables.size() - 1; i >= 0; i--) {
      if (tables.get(i).bytes() > MAX_KEPT_TABLE_BYTES) {
        int number = tables.remove(i).table.number();
        byNumber[number] = null;
        shown[number] = null;
        othersEmpty = false;
      }
    }
  }

  /** Deletes all that is stored under the key. This object is of no use afterwards. */
  void erase() {
    layout.erase();
  }

  /** About what it took on the heap at the last {@link #weigh}. */
  long bytes() {
    return bytes;
  }

  /** Returns by how much {@link #bytes} has grown. */
  long weigh() {
    long before = bytes;
    bytes = KEY_BYTES + 3L * layout.prefixLength();
    for (CachedTable table : tables) {
      bytes += TABLE_BYTES + table.bytes();
    }
    return bytes - before;
  }

  /** Encodes only a row that may be too large. */
  private void measure(Row row) {
    Table<?> table = row.owner().table;
    long draftBytes = row.measureDraft();
    long nameBytes = 3L * (layout.prefixLength() + table.name().length() + 1 + row.id.length());
    if (row.draft != null && nameBytes + draftBytes > RecordSize.MAX_BYTES) {
      RecordSize.check(
          "a row of state", layout.entryOf(table, row.id), StateFormat.encode(row.draft));
    }
  }

  private @Nullable Object valueOf(Row row) {
    if (row.drafted) {
      return row.draft;
    }
    Object value = row.value();
    if (value == null) {
      return null;
    }
    Object copy = row.owner().table.shape().copy(value);
    if (copy != value) {
      draft(row, copy);
    }
    return copy;
  }

  private void change(Row row, @Nullable Object value) {
    draft(row, value);
    row.changed = true;
  }

  private void draft(Row row, @Nullable Object value) {
    if (!row.drafted) {
      row.drafted = true;
      drafts.add(row);
    }
    if (row.draft != value || value == null) {
      row.draft = value;
      shown[row.owner().table.number()] = null;
    }
  }

  private CachedTable cached(Table<?> table) {
    int number = table.number();
    CachedTable cached = number < byNumber.length ? byNumber[number] : null;
    return cached == null ? addTable(table) : cached;
  }

  private CachedTable addTable(Table<?> table) {
    if (table.number() >= byNumber.length) {
      byNumber = Arrays.copyOf(byNumber, Table.count());
      shown = Arrays.copyOf(shown, byNumber.length);
    }
    CachedTable cached = new CachedTable(table, layout, othersEmpty);
    byNumber[table.number()] = cached;
    tables.add(cached);
    return cached;
  }
}
