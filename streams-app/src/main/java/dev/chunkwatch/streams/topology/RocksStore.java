package dev.chunkwatch.streams.topology;

import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.PartitionStore;
import dev.chunkwatch.streams.engine.Rule;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.internals.AbstractStoreBuilder;
import org.apache.kafka.streams.state.internals.WrappedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * The engine's state in a Kafka Streams store, and so in RocksDB and its changelog. The engine's
 * cache takes the place of Streams' own: it is flushed before each commit, inside the transaction,
 * and dropped with the store when a transaction or a task is lost. Streams has no public call for
 * the moment before a commit, so this extends an internal class.
 */
final class RocksStore extends WrappedStateStore<KeyValueStore<String, byte[]>, String, byte[]>
    implements PartitionStore {
  /** For the caches of all partitions together. */
  private static final long CACHE_BYTES = Runtime.getRuntime().maxMemory() / 10;

  private final AtomicInteger engines;
  private @Nullable Engine engine;

  private RocksStore(KeyValueStore<String, byte[]> store, AtomicInteger engines) {
    super(store);
    this.engines = engines;
  }

  static StoreBuilder<RocksStore> builder(String name) {
    AtomicInteger engines = new AtomicInteger();
    var plain =
        Stores.keyValueStoreBuilder(
            Stores.persistentKeyValueStore(name), Serdes.String(), Serdes.ByteArray());
    return new AbstractStoreBuilder<String, byte[], RocksStore>(
        name, Serdes.String(), Serdes.ByteArray(), Time.SYSTEM) {
      @Override
      public RocksStore build() {
        return new RocksStore(plain.build(), engines);
      }
    };
  }

  /** Replaces the engine of a task that was suspended, if there is one. */
  Engine startEngine(List<Rule> rules) {
    flushCache();
    clearCache();
    engines.incrementAndGet();
    engine = new Engine(rules, this);
    return engine;
  }

  @Override
  public void flushCache() {
    if (engine != null) {
      engine.flush();
    }
  }

  /** Streams calls this when the task becomes a standby. */
  @Override
  public void clearCache() {
    if (engine != null) {
      engines.decrementAndGet();
      engine = null;
    }
  }

  @Override
  public void close() {
    clearCache();
    super.close();
  }

  @Override
  public long cacheBytes() {
    return CACHE_BYTES / Math.max(1, engines.get());
  }

  @Override
  public byte @Nullable [] get(String key) {
    return wrapped().get(key);
  }

  @Override
  public void put(String key, byte[] value) {
    wrapped().put(key, value);
  }

  @Override
  public void delete(String key) {
    wrapped().put(key, null);
  }

  @Override
  public void scan(String from, String to, BiPredicate<String, byte[]> visitor) {
    try (KeyValueIterator<String, byte[]> entries = wrapped().range(from, to)) {
      while (entries.hasNext()) {
        KeyValue<String, byte[]> entry = entries.next();
        if (entry.key.equals(to) || !visitor.test(entry.key, entry.value)) {
          return;
        }
      }
    }
  }
}
