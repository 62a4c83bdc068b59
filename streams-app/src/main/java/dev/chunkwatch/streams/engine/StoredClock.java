package dev.chunkwatch.streams.engine;

/**
 * A partition's {@link LogClock} in the store. It is the one row of a {@link KeyHead}, so that a
 * tick sends its times to the changelog, and not its settings.
 */
final class StoredClock {
  private static final String ENTRY = "\1clock";

  private final PartitionStore store;
  private final KeyHead head;

  StoredClock(PartitionStore store) {
    this.store = store;
    head = new KeyHead(store, ENTRY);
  }

  LogClock read() {
    byte[] row = head.get(RowReader.ONLY);
    // Release 0.1.0 stored the row itself.
    byte[] stored = row == null ? store.get(ENTRY) : row;
    return stored == null ? LogClock.START : StateFormat.decode(stored, LogClock.class);
  }

  void write(LogClock clock) {
    head.set(RowReader.ONLY, StateFormat.encode(clock));
    head.flush();
  }
}
