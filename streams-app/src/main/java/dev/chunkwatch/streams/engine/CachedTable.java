package dev.chunkwatch.streams.engine;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The decoded rows that one key has in one table, as far as they have been used. */
final class CachedTable {
  /** About what a row takes on the heap beside its value. */
  private static final int ROW_BYTES = 160;

  private static final byte[] UNREAD = {};

  final Table<?> table;
  private final KeyRowLayout layout;
  private final TreeMap<String, Row> rows = new TreeMap<>();
  private final List<Row> dirty = new ArrayList<>();

  /** Most tables have one row, and the others are asked for the same one again and again. */
  private @Nullable Row last;

  /** Whether every row that exists is here, so that the store need not be asked. */
  private boolean complete;

  private long bytes;

  /** A row, or the knowledge that there is none. Its draft belongs to the open transaction. */
  final class Row {
    final String id;
    @Nullable Object draft;
    boolean drafted;
    boolean changed;

    private byte @Nullable [] stored = UNREAD;
    private @Nullable Object value;
    private boolean known;
    private boolean isDirty;
    private long valueBytes;
    private long draftBytes;

    private Row(String id) {
      this.id = id;
    }

    CachedTable owner() {
      return CachedTable.this;
    }

    /** As the last commit left it. Nobody may change it. */
    @Nullable Object value() {
      if (!known) {
        load(layout.get(table, id));
      }
      return value;
    }

    /** At least what the draft takes when it is encoded. It must be asked before the commit. */
    long measureDraft() {
      draftBytes = valueBytes + table.shape().growth(value, draft);
      return draftBytes;
    }

    void commit() {
      adopt(draft, draftBytes);
      if (!isDirty) {
        isDirty = true;
        dirty.add(this);
      }
    }

    private void load(byte @Nullable [] found) {
      Object decoded = found == null ? null : StateFormat.decode(found, table.type());
      adopt(decoded, table.shape().maxBytesOrNull(decoded));
      stored = found;
    }

    private void adopt(@Nullable Object next, long nextBytes) {
      value = next;
      known = true;
      bytes += nextBytes - valueBytes;
      valueBytes = nextBytes;
    }
  }

  CachedTable(Table<?> table, KeyRowLayout layout, boolean empty) {
    this.table = table;
    this.layout = layout;
    complete = empty;
  }

  /** About what it takes on the heap. */
  long bytes() {
    return bytes;
  }

  /** Reads nothing from the store. */
  Row row(String id) {
    Row row = last;
    if (row == null || !row.id.equals(id)) {
      row = rows.get(id);
      if (row == null) {
        row = new Row(id);
        rows.put(id, row);
        bytes += ROW_BYTES + id.length();
        if (complete) {
          row.load(null);
        }
      }
      last = row;
    }
    return row;
  }

  /**
   * Reads the rows whose ids start with {@code idPrefix}, from the id {@code from} on, until their
   * stored bytes reach {@code maxBytes}. Returns the id of the next row, or null if there is none.
   */
  @Nullable String read(String idPrefix, String from, long maxBytes) {
    boolean limited = maxBytes < Long.MAX_VALUE;
    if (limited) {
      if (table.placement() == Table.Placement.BUSY) {
        throw new IllegalArgumentException(
            "the table " + table.name() + " cannot be read in parts");
      }
      // Where a part ends must not depend on when the cache was last flushed.
      flush();
    } else if (complete) {
      return null;
    }
    var read =
        new Object() {
          long bytes;
          @Nullable String next;

          boolean take(String id, byte[] stored) {
            next = bytes < maxBytes ? null : id;
            bytes += stored.length;
            if (next == null && !row(id).known) {
              row(id).load(stored);
            }
            return next == null;
          }
        };
    if (complete) {
      for (Row row : between(idPrefix, from, null).values()) {
        if (row.stored != null && !read.take(row.id, row.stored)) {
          break;
        }
      }
    } else {
      layout.scan(table, idPrefix, from, read::take);
      if (from.isEmpty() && read.next == null) {
        rows.values().stream().filter(row -> !row.known).forEach(row -> row.load(null));
        complete = true;
      }
    }
    return read.next;
  }

  /** The rows here from the id {@code from}, up to {@code to} or else to the prefix's last. */
  SortedMap<String, Row> between(String idPrefix, String from, @Nullable String to) {
    if (to != null) {
      return rows.subMap(from, to);
    }
    return idPrefix.isEmpty()
        ? rows.tailMap(from)
        : rows.subMap(from, KeyRowLayout.after(idPrefix));
  }

  /** Visits the id of each row that may exist, some of them twice, and decodes none. */
  void forEachId(Consumer<String> visitor) {
    List.copyOf(rows.keySet()).forEach(visitor);
    if (!complete) {
      layout.scan(
          table,
          "",
          "",
          (id, stored) -> {
            visitor.accept(id);
            return true;
          });
    }
  }

  /** Hands the layout each committed row whose bytes have changed. */
  void flush() {
    for (Row row : dirty) {
      byte[] encoded = row.value == null ? null : StateFormat.encode(row.value);
      if (!Arrays.equals(row.stored, encoded)) {
        layout.set(table, row.id, encoded, row.stored == null);
        row.stored = encoded;
      }
      row.isDirty = false;
    }
    dirty.clear();
  }
}
