package dev.chunkwatch.producer;

import dev.zarr.zarrjava.store.FilesystemStore;
import dev.zarr.zarrjava.store.Store;
import dev.zarr.zarrjava.store.StoreHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a zarr-java store, and reports its reads and writes to Chunkwatch.
 *
 * <pre>{@code
 * try (WatchedStore store = WatchedStore.open(Path.of("run.zarr"))) {
 *   Array.create(store.resolve("temperature"), metadata).write(data);
 * }
 * }</pre>
 */
public final class WatchedStore implements Store, Store.ListableStore, AutoCloseable {
  private final Store.ListableStore store;
  private final StoreWatch watch;

  private WatchedStore(Store.ListableStore store, StoreWatch watch) {
    this.store = store;
    this.watch = watch;
  }

  /** A watched {@link FilesystemStore}. */
  public static WatchedStore open(Path root) {
    return wrap(new FilesystemStore(root), root);
  }

  /** Watches a store that keeps each value unchanged, in the file that its keys name below root. */
  public static WatchedStore wrap(Store.ListableStore store, Path root) {
    return new WatchedStore(store, Chunkwatch.openStore(root));
  }

  /** The watch, for reporting what a store does not see, such as a chunk that fails to decode. */
  public StoreWatch watch() {
    return watch;
  }

  @Override
  public @Nullable ByteBuffer get(String[] keys) {
    String key = key(keys);
    watch.chunkReading(key);
    ByteBuffer bytes = store.get(keys);
    watch.chunkRead(key);
    return bytes;
  }

  @Override
  public @Nullable ByteBuffer get(String[] keys, long start) {
    return store.get(keys, start);
  }

  @Override
  public @Nullable ByteBuffer get(String[] keys, long start, long end) {
    return store.get(keys, start, end);
  }

  @Override
  public void set(String[] keys, ByteBuffer bytes) {
    String key = key(keys);
    ByteBuffer unconsumed = bytes.duplicate();
    watch.chunkChanging(key, true);
    try {
      store.set(keys, bytes);
    } catch (RuntimeException e) {
      watch.writeFailed(key, e);
      throw e;
    }
    watch.chunkWritten(key, unconsumed);
  }

  @Override
  public void delete(String[] keys) {
    String key = key(keys);
    watch.chunkChanging(key, false);
    store.delete(keys);
    watch.chunkRemoved(key);
  }

  @Override
  public boolean exists(String[] keys) {
    return store.exists(keys);
  }

  @Override
  public Stream<String> list(String[] keys) {
    return store.list(keys);
  }

  @Override
  public StoreHandle resolve(String... keys) {
    return new StoreHandle(this, keys);
  }

  /** Ends the watch. The wrapped store stays as it is. */
  @Override
  public void close() {
    watch.close();
  }

  @Override
  public String toString() {
    return store.toString();
  }

  /** Joins the keys as a path does, ignoring empty names and doubled slashes. */
  private static String key(String[] keys) {
    return Path.of("", keys).normalize().toString();
  }
}
