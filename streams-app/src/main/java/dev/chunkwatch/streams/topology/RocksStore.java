package dev.chunkwatch.streams.topology;

import dev.chunkwatch.streams.engine.PartitionStore;
import java.util.function.BiPredicate;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/** The engine's state in a Kafka Streams store, and so in RocksDB and its changelog. */
record RocksStore(KeyValueStore<String, byte[]> store) implements PartitionStore {
  @Override
  public byte @Nullable [] get(String key) {
    return store.get(key);
  }

  @Override
  public void put(String key, byte[] value) {
    store.put(key, value);
  }

  @Override
  public void delete(String key) {
    store.put(key, null);
  }

  @Override
  public void scan(String from, String to, BiPredicate<String, byte[]> visitor) {
    try (KeyValueIterator<String, byte[]> entries = store.range(from, to)) {
      while (entries.hasNext()) {
        KeyValue<String, byte[]> entry = entries.next();
        if (entry.key.equals(to) || !visitor.test(entry.key, entry.value)) {
          return;
        }
      }
    }
  }
}
