package dev.chunkwatch.streams.engine;

import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** Reads the state under one key. */
public interface RowReader {
  /** The id of the row in a table that has only one. */
  String ONLY = "";

  /** Some rows of a table, by id. {@code next} is the id to go on from, or null at the end. */
  record Part<T>(SortedMap<String, T> rows, @Nullable String next) {}

  <T> @Nullable T get(Table<T> table, String id);

  /** The row of a table that has only one. */
  <T> @Nullable T get(Table<T> table);

  /** A copy of the table, by id. */
  default <T> SortedMap<String, T> all(Table<T> table) {
    return all(table, "");
  }

  /** The rows whose ids start with {@code idPrefix}. */
  default <T> SortedMap<String, T> all(Table<T> table, String idPrefix) {
    return part(table, idPrefix, idPrefix, Long.MAX_VALUE).rows();
  }

  /** Those rows from the id {@code from} on, until {@code maxBytes} stored bytes are read. */
  <T> Part<T> part(Table<T> table, String idPrefix, String from, long maxBytes);
}
