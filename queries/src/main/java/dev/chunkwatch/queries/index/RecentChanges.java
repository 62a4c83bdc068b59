package dev.chunkwatch.queries.index;

import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.Set;

/**
 * The latest records in the order of their arrival, up to a size. A waiting command needs every
 * change, because the monitor's answer to it is overwritten by the key's next record.
 */
final class RecentChanges {
  private static final int ENTRY_BYTES = 400;

  @SuppressWarnings("ArrayRecordComponent") // Changes are never compared.
  private record RecordChange(RecordType<?> type, Set<String> terms, byte[] encoded) {}

  private final long maxBytes;
  private final Deque<RecordChange> changes = new ArrayDeque<>();
  private long bytes;
  private long count;

  RecentChanges(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** How many have ever been added. */
  long count() {
    return count;
  }

  void add(RecordType<?> type, Set<String> terms, byte[] encoded) {
    changes.addLast(new RecordChange(type, terms, encoded));
    count++;
    bytes += ENTRY_BYTES + encoded.length;
    while (bytes > maxBytes) {
      bytes -= ENTRY_BYTES + changes.removeFirst().encoded().length;
    }
  }

  /**
   * The selected records among those that were added after the first {@code seen}.
   *
   * @throws QueryException if some of those have been dropped
   */
  Collection<byte[]> after(long seen, RecordQuery<?> query) {
    if (count - seen > changes.size()) {
      throw new QueryException("the index has dropped changes that were not yet read");
    }
    Deque<byte[]> selected = new ArrayDeque<>();
    Iterator<RecordChange> newestFirst = changes.descendingIterator();
    for (long left = count - seen; left > 0; left--) {
      RecordChange change = newestFirst.next();
      if (change.type().id() == query.type().id() && query.selectsAny(change.terms())) {
        selected.addFirst(change.encoded());
      }
    }
    return selected;
  }
}
