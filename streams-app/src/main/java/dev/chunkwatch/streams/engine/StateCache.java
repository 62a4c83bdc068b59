package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link Rows} of a partition's most recently used keys, within a budget of memory. */
final class StateCache {
  private final PartitionStore store;

  /** The least recently used first. */
  private final Map<Key, Rows> byKey = new LinkedHashMap<>(16, 0.75f, true);

  private final Set<Rows> unflushed = new LinkedHashSet<>();
  private @Nullable Rows open;
  private long bytes;

  StateCache(PartitionStore store) {
    this.store = store;
  }

  /** Begins a transaction, and ends the one before, whose uncommitted changes are lost. */
  Rows open(Key key) {
    close();
    if (bytes > store.cacheBytes()) {
      shrink();
    }
    Rows rows = byKey.get(key);
    if (rows == null) {
      rows = new Rows(store, key);
      byKey.put(key, rows);
    }
    unflushed.add(rows);
    open = rows;
    return rows;
  }

  /** Ends the open transaction by deleting all of its key's state. */
  void erase(Rows rows) {
    close();
    rows.erase();
    byKey.remove(rows.key());
    unflushed.remove(rows);
    bytes -= rows.bytes();
  }

  /** Stores all that has been committed. */
  void flush() {
    close();
    for (Rows rows : unflushed) {
      rows.flush();
      bytes += rows.weigh();
    }
    unflushed.clear();
  }

  private void close() {
    if (open != null) {
      open.discardDrafts();
      bytes += open.weigh();
      open = null;
    }
  }

  /** Frees a quarter of the budget, so that it does not flush again at once. */
  private void shrink() {
    flush();
    long goal = store.cacheBytes() / 4 * 3;
    for (Iterator<Rows> oldest = byKey.values().iterator(); bytes > goal; oldest.remove()) {
      bytes -= oldest.next().bytes();
    }
  }
}
