package dev.chunkwatch.streams.engine;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Rows of one type under a key of the log, each with an id. Only projections can write them, unless
 * it is a {@link PrivateTable}.
 *
 * <p>The table's name and the type's field names are stored. To keep old rows readable, only add
 * fields, and let a missing one mean zero. A row's Avro values and byte arrays must not be changed.
 */
public sealed class Table<T> permits PrivateTable {
  private static final AtomicInteger COUNT = new AtomicInteger();

  private final int number = COUNT.getAndIncrement();
  private final String name;
  private final Class<T> type;
  private final RowShape shape;
  private final Placement placement;

  /** Which of the rows that have an id are stored in the {@link KeyHead}. */
  enum Placement {
    /** None. */
    APART,
    /** The first few. */
    BUSY,
    /** All. */
    FEW
  }

  public Table(String name, Class<T> type) {
    this(name, type, Placement.APART);
  }

  Table(String name, Class<T> type, Placement placement) {
    this.name = name;
    this.type = type;
    this.placement = placement;
    shape = RowShape.of(type);
  }

  /** A table of which a key never has more than a handful of rows. They are stored together. */
  static <T> Table<T> ofFewRows(String name, Class<T> type) {
    return new Table<>(name, type, Placement.FEW);
  }

  /**
   * A table in which a few bytes of a row change with nearly every record, such as a writer's
   * counters. For a key's first few rows only those bytes are stored. It cannot be read in parts.
   */
  public static <T> Table<T> ofBusyRows(String name, Class<T> type) {
    return new Table<>(name, type, Placement.BUSY);
  }

  /** More than any table's {@link #number}. */
  static int count() {
    return COUNT.get();
  }

  public String name() {
    return name;
  }

  /** Its place in arrays. It differs between runs, and is never stored. */
  int number() {
    return number;
  }

  Class<T> type() {
    return type;
  }

  RowShape shape() {
    return shape;
  }

  Placement placement() {
    return placement;
  }
}
