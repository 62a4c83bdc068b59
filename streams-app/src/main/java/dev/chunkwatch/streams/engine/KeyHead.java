package dev.chunkwatch.streams.engine;

import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The encoded rows that a key stores together, by name. They take two entries of the store: all of
 * them as they once were, and a {@link RowPatch} with what has changed since. A busy key changes a
 * few counters with each record, and so sends only those bytes to the changelog.
 */
final class KeyHead {
  /** The whole is written again once its patches have cost this many times its size. */
  private static final int MAX_PATCH_COST = 8;

  private static final SortedMap<String, byte[]> NO_ROWS = Collections.emptySortedMap();

  private final PartitionStore store;
  private final String entry;
  private final String patchEntry;
  private final boolean isNew;
  private final SortedMap<String, byte[]> rows;
  private SortedMap<String, byte[]> base = NO_ROWS;

  /** Zero while there is no base that a patch can apply to. */
  private int baseBytes;

  private long patchedBytes;
  private boolean changed;

  /** As release 0.1.0 stored it. */
  private static final class FirstVersion {
    final TreeMap<String, byte[]> rows = new TreeMap<>();
  }

  KeyHead(PartitionStore store, String entry) {
    this.store = store;
    this.entry = entry;
    patchEntry = entry + "\0";
    byte[] stored = store.get(entry);
    isNew = stored == null;
    if (stored == null) {
      rows = new TreeMap<>();
    } else if (stored[0] < RowPatch.VERSION) {
      rows = StateFormat.decode(stored, FirstVersion.class).rows;
    } else {
      base = RowPatch.apply(NO_ROWS, stored);
      baseBytes = stored.length;
      byte[] patch = store.get(patchEntry);
      patchedBytes = patch == null ? 0 : patch.length;
      rows = patch == null ? new TreeMap<>(base) : RowPatch.apply(base, patch);
    }
  }

  /** Whether the store had nothing under the key when this was read. */
  boolean isNew() {
    return isNew;
  }

  byte @Nullable [] get(String name) {
    return rows.get(name);
  }

  SortedMap<String, byte[]> between(String from, String to) {
    return rows.subMap(from, to);
  }

  /** With null, removes the row. */
  void set(String name, byte @Nullable [] row) {
    if (row == null) {
      rows.remove(name);
    } else {
      rows.put(name, row);
    }
    changed = true;
  }

  /** Has it stored even if it is empty, since a key without a head has no other rows either. */
  void require() {
    changed |= isNew && baseBytes == 0;
  }

  void flush() {
    if (!changed) {
      return;
    }
    changed = false;
    if (baseBytes > 0 && patchedBytes < (long) MAX_PATCH_COST * baseBytes) {
      byte[] patch = RowPatch.between(base, rows);
      if (patch.length < baseBytes / 4) {
        store.put(patchEntry, patch);
        patchedBytes += patch.length;
        return;
      }
    }
    byte[] whole = RowPatch.between(NO_ROWS, rows);
    store.put(entry, whole);
    if (patchedBytes > 0) {
      store.delete(patchEntry);
    }
    base = new TreeMap<>(rows);
    baseBytes = whole.length;
    patchedBytes = 0;
  }
}
