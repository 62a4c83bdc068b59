package dev.chunkwatch.streams.engine;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@link Rows} as a detector or publisher has them: it can write only private tables. */
public final class PrivateRows implements RowReader {
  private final Rows rows;

  PrivateRows(Rows rows) {
    this.rows = rows;
  }

  @Override
  public <T> @Nullable T get(Table<T> table, String id) {
    return rows.get(table, id);
  }

  @Override
  public <T> @Nullable T get(Table<T> table) {
    return rows.get(table);
  }

  @Override
  public <T> Part<T> part(Table<T> table, String idPrefix, String from, long maxBytes) {
    return rows.part(table, idPrefix, from, maxBytes);
  }

  /** A row to change in place, created if it is not there. */
  public <T> T edit(PrivateTable<T> table, String id, Supplier<T> fresh) {
    return rows.edit(table, id, fresh);
  }

  public <T> T edit(PrivateTable<T> table, Supplier<T> fresh) {
    return rows.edit(table, fresh);
  }

  public <T> T put(PrivateTable<T> table, String id, T value) {
    return rows.put(table, id, value);
  }

  public <T> void put(PrivateTable<T> table, T value) {
    rows.put(table, value);
  }

  public void remove(PrivateTable<?> table, String id) {
    rows.remove(table, id);
  }

  public void remove(PrivateTable<?> table) {
    rows.remove(table);
  }

  public void clear(PrivateTable<?> table) {
    rows.clear(table);
  }
}
