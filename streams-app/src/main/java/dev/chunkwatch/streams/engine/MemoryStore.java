package dev.chunkwatch.streams.engine;

import java.util.Collections;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** State that lasts no longer than this object. */
public final class MemoryStore implements PartitionStore {
  private final NavigableMap<String, byte[]> entries = new TreeMap<>();
  private final long cacheBytes;

  public MemoryStore() {
    this(2 << 20);
  }

  public MemoryStore(long cacheBytes) {
    this.cacheBytes = cacheBytes;
  }

  @Override
  public long cacheBytes() {
    return cacheBytes;
  }

  @Override
  public byte @Nullable [] get(String key) {
    return entries.get(key);
  }

  @Override
  public void put(String key, byte[] value) {
    entries.put(key, value);
  }

  @Override
  public void delete(String key) {
    entries.remove(key);
  }

  @Override
  public void scan(String from, String to, BiPredicate<String, byte[]> visitor) {
    for (var entry : entries.subMap(from, to).entrySet()) {
      if (!visitor.test(entry.getKey(), entry.getValue())) {
        return;
      }
    }
  }

  public Set<String> keys() {
    return Collections.unmodifiableSet(entries.keySet());
  }
}
