package dev.chunkwatch.streams.engine;

import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The state of one partition: bytes under text keys, in the keys' order. */
public interface Store {
  byte @Nullable [] get(String key);

  void put(String key, byte[] value);

  void delete(String key);

  /** Visits the keys from {@code from} up to, but not including, {@code to}. */
  void scan(String from, String to, BiConsumer<String, byte[]> visitor);
}
