package dev.chunkwatch.streams.engine;

/** A table that one detector or publisher keeps for itself, and the only kind that it can write. */
public final class PrivateTable<T> extends Table<T> {
  public PrivateTable(String name, Class<T> type) {
    super(name, type);
  }

  private PrivateTable(String name, Class<T> type, Placement placement) {
    super(name, type, placement);
  }

  /** See {@link Table#ofBusyRows}. */
  public static <T> PrivateTable<T> ofBusyRows(String name, Class<T> type) {
    return new PrivateTable<>(name, type, Placement.BUSY);
  }
}
