package dev.chunkwatch.streams.engine;

/**
 * Rows of one type that rules keep under a key of the log, each with an id. The name and the type's
 * field names are stored: to stay readable, only add fields, and let their absence mean zero.
 *
 * @param few whether a key never has more than a handful of rows, which are then stored together
 */
public record Table<T>(String name, Class<T> type, boolean few) {
  public Table(String name, Class<T> type) {
    this(name, type, false);
  }
}
