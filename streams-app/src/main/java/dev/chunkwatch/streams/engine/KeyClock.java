package dev.chunkwatch.streams.engine;

/**
 * The clock of a key that has had events from a record. An hour of those may be ingested in a
 * second, or the rest of them only tomorrow, so the log's clock would time them wrongly both ways.
 * While the key is <em>held</em>, its clock moves only as the record's does.
 */
final class KeyClock {
  static final Table<KeyClock> TABLE = new Table<>("clock", KeyClock.class);

  boolean held;

  /** While held: what it shows, and the record's time of day at that. */
  long millis;

  long reached;

  /** Otherwise: how far it is ahead of the log's. */
  long lead;

  long at(long logMillis) {
    return held ? millis : logMillis + lead;
  }

  void hold(long logMillis, long recordMillis) {
    millis = held ? millis + Math.max(0, recordMillis - reached) : at(logMillis);
    reached = held ? Math.max(reached, recordMillis) : recordMillis;
    held = true;
  }

  void release(long logMillis) {
    lead = millis - logMillis;
    held = false;
  }
}
