package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The keys whose time does not run on through the current rest, because they have a time-out
 * pending. The monitor ends the rest for them within a second, and if it does not, that is an
 * outage. Each key is held on its own, since a replay sees the ticks and only some of the keys.
 */
final class HeldKeys {
  /** Sorts before every key of the log. */
  private static final String PREFIX = "\1held\0";

  private static final String END = "\1held\1";

  private final PartitionStore store;
  private boolean any;

  HeldKeys(PartitionStore store) {
    this.store = store;
  }

  /** Does nothing if the key is held already. */
  void hold(Key key, long time) {
    any = true;
    if (store.get(PREFIX + key) == null) {
      store.put(PREFIX + key, StateFormat.encode(time));
    }
  }

  /** Whether this engine has held one since the last release. */
  boolean any() {
    return any;
  }

  LogClock clockOf(Key key, LogClock log) {
    byte[] since = log.rests() ? store.get(PREFIX + key) : null;
    return since == null ? log : log.heldAt(StateFormat.decode(since, Long.class));
  }

  /** Returns since when each was held. */
  Map<Key, Long> releaseAll() {
    Map<Key, Long> held = new LinkedHashMap<>();
    store.scan(
        PREFIX,
        END,
        (name, since) -> {
          held.put(
              Key.parse(name.substring(PREFIX.length())), StateFormat.decode(since, Long.class));
          return true;
        });
    held.keySet().forEach(key -> store.delete(PREFIX + key));
    any = false;
    return held;
  }
}
