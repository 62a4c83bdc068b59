package dev.chunkwatch.queries.listing;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The latest value under each key, within a budget of bytes. When it is full it drops the value
 * that was updated longest ago. Values that need attention are dropped last.
 */
final class BoundedMap<V> {
  /** A map's entry, a key's headers and a small record. */
  private static final int ENTRY_BYTES = 220;

  private final long budget;
  private final ToIntFunction<V> extraBytes;
  private final Predicate<V> needsAttention;
  private final Map<String, V> ordinary = new LinkedHashMap<>();
  private final Map<String, V> urgent = new LinkedHashMap<>();
  private long used;
  private long dropped;

  BoundedMap(long budget, ToIntFunction<V> extraBytes, Predicate<V> needsAttention) {
    this.budget = budget;
    this.extraBytes = extraBytes;
    this.needsAttention = needsAttention;
  }

  /** A null value deletes. */
  void put(String key, @Nullable V value) {
    remove(key);
    if (value != null) {
      (needsAttention.test(value) ? urgent : ordinary).put(key, value);
      used += bytes(key, value);
    }
    while (used > budget) {
      remove((ordinary.isEmpty() ? urgent : ordinary).keySet().iterator().next());
      dropped++;
    }
  }

  List<V> values() {
    List<V> values = new ArrayList<>(urgent.values());
    values.addAll(ordinary.values());
    return values;
  }

  long dropped() {
    return dropped;
  }

  private void remove(String key) {
    V old = ordinary.containsKey(key) ? ordinary.remove(key) : urgent.remove(key);
    if (old != null) {
      used -= bytes(key, old);
    }
  }

  private int bytes(String key, V value) {
    return ENTRY_BYTES + key.length() + extraBytes.applyAsInt(value);
  }
}
