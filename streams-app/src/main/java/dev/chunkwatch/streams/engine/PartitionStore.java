package dev.chunkwatch.streams.engine;

import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** The state of one partition: bytes under text keys, in the keys' order. */
public interface PartitionStore {
  byte @Nullable [] get(String key);

  void put(String key, byte[] value);

  void delete(String key);

  /**
   * Visits the keys from {@code from} up to, but not including, {@code to}, while the visitor
   * returns true.
   */
  void scan(String from, String to, BiPredicate<String, byte[]> visitor);

  /** How much memory the engine may use now to keep this state decoded. */
  long cacheBytes();
}
