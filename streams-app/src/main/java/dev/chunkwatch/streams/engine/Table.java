package dev.chunkwatch.streams.engine;

/**
 * Rows of one type under a key of the log, each with an id. Only projections can write them, unless
 * it is a {@link PrivateTable}.
 *
 * <p>The table's name and the type's field names are stored. To keep old rows readable, only add
 * fields, and let a missing one mean zero.
 */
public sealed class Table<T> permits PrivateTable {
  private final String name;
  private final Class<T> type;
  private final boolean few;

  public Table(String name, Class<T> type) {
    this(name, type, false);
  }

  private Table(String name, Class<T> type, boolean few) {
    this.name = name;
    this.type = type;
    this.few = few;
  }

  /** A table of which a key never has more than a handful of rows. They are stored together. */
  static <T> Table<T> ofFewRows(String name, Class<T> type) {
    return new Table<>(name, type, true);
  }

  public String name() {
    return name;
  }

  Class<T> type() {
    return type;
  }

  boolean few() {
    return few;
  }
}
