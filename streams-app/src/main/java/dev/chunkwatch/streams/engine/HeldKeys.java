package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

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
  private @Nullable Map<Key, Long> held;
  private boolean any;

  HeldKeys(PartitionStore store) {
    this.store = store;
  }

  /** Does nothing if the key is held already. */
  void hold(Key key, long time) {
    any = true;
    if (held().putIfAbsent(key, time) == null) {
      store.put(PREFIX + key, StateFormat.encode(time));
    }
  }

  /** Whether this engine has held one since the last release. */
  boolean any() {
    return any;
  }

  LogClock clockOf(Key key, LogClock log) {
    Long since = log.rests() ? held().get(key) : null;
    return since == null ? log : log.heldAt(since);
  }

  /** Returns since when each was held. */
  Map<Key, Long> releaseAll() {
    Map<Key, Long> released = held();
    released.keySet().forEach(key -> store.delete(PREFIX + key));
    held = new LinkedHashMap<>();
    any = false;
    return released;
  }

  /** Read once, since every record during a rest asks. */
  private Map<Key, Long> held() {
    if (held == null) {
      Map<Key, Long> stored = new LinkedHashMap<>();
      store.scan(
          PREFIX,
          END,
          (name, since) -> {
            stored.put(
                Key.parse(name.substring(PREFIX.length())), StateFormat.decode(since, Long.class));
            return true;
          });
      held = stored;
    }
    return held;
  }
}
