package dev.chunkwatch.streams.engine;

/** A table that one detector or publisher keeps for itself, and the only kind that it can write. */
public final class PrivateTable<T> extends Table<T> {
  public PrivateTable(String name, Class<T> type) {
    super(name, type);
  }
}
