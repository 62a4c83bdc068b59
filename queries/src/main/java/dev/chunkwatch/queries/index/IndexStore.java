package dev.chunkwatch.queries.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Snapshot;
import org.rocksdb.WriteOptions;

/**
 * The index on disk, in RocksDB. Its memory does not depend on how much it holds.
 *
 * <pre>
 * 'r' TYPE ADDRESS       an {@link EncodedRecord}
 * 't' TYPE TERM ADDRESS  empty: the record at that address has this term
 * 'v' TYPE ADDRESS       the key of the entry for that record's value term, if it has one
 * </pre>
 *
 * In a compacted topic a record's address is its key, so it replaces the one before. Otherwise it
 * is its partition and offset, so every state of an alert is kept, in order.
 */
final class IndexStore implements AutoCloseable {
  private static final byte RECORD = 'r';
  private static final byte TERM = 't';
  private static final byte VALUE_TERM = 'v';
  private static final int POSITION_BYTES = Integer.BYTES + Long.BYTES;
  private static final long WRITE_BUFFER_BYTES = 8 << 20;
  private static final int MAX_OPEN_FILES = 24;

  private final Options options;
  private final WriteOptions writes;
  private final RocksDB db;

  /** Any use holds the read lock, because using a closed RocksDB crashes the JVM. */
  private final ReadWriteLock closing = new ReentrantReadWriteLock();

  /** Opens what the folder holds, or with {@code empty} deletes that first. */
  IndexStore(Path folder, boolean empty) throws RocksDBException {
    options =
        new Options()
            .setCreateIfMissing(true)
            .setWriteBufferSize(WRITE_BUFFER_BYTES)
            .setCompressionType(CompressionType.LZ4_COMPRESSION)
            .setMaxOpenFiles(MAX_OPEN_FILES)
            .setMaxFileOpeningThreads(1)
            .setAllowFAllocate(false)
            .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
            .setKeepLogFileNum(1);
    // Kafka has the original, so an index that was not closed cleanly is built again.
    writes = new WriteOptions().setDisableWAL(true);
    if (empty) {
      RocksDB.destroyDB(folder.toString(), options);
    }
    db = RocksDB.open(options, folder.toString());
  }

  /** Stores a record, and returns the terms that select it. */
  <T extends SpecificRecordBase> Set<String> put(
      RecordType<T> type, TopicRecord<T> record, byte[] encoded) throws RocksDBException {
    Set<String> terms = type.terms(record.key(), record.value());
    lock();
    try {
      byte[] address;
      if (type.isCompacted()) {
        address = record.key().getBytes(UTF_8);
        replaceValueTerm(type, address, type.valueTerm(record.value()));
      } else {
        address = position(record.partition(), record.offset());
        // An alert can pass to another job. A lookup of the first job must see that it has.
        terms.addAll(previousTerms(type, record.key(), address));
      }
      boolean deleted = type.isCompacted() && record.value() == null;
      write(concat(recordPrefix(type), address), deleted ? null : encoded);
      for (String term : terms) {
        write(concat(termPrefix(type, term), address), deleted ? null : new byte[0]);
      }
      return terms;
    } finally {
      unlock();
    }
  }

  /** Deletes the alerts of a partition before an offset, as Kafka's retention has. */
  void deleteBefore(RecordType<?> type, int partition, long offset) throws RocksDBException {
    lock();
    try (RocksIterator entries = db.newIterator()) {
      byte[] from = position(partition, 0);
      byte[] to = position(partition, offset);
      db.deleteRange(writes, concat(recordPrefix(type), from), concat(recordPrefix(type), to));
      byte[] prefix = {TERM, (byte) type.id()};
      for (entries.seek(prefix); isUnder(entries, prefix); entries.next()) {
        byte[] key = entries.key();
        byte[] address = Arrays.copyOfRange(key, key.length - POSITION_BYTES, key.length);
        if (Arrays.compareUnsigned(from, address) <= 0 && Arrays.compareUnsigned(address, to) < 0) {
          db.delete(writes, key);
        }
      }
    } finally {
      unlock();
    }
  }

  /** The store as it is at this moment. The same thread must close it. */
  StoreSnapshot snapshot() throws RocksDBException {
    lock();
    return new StoreSnapshot();
  }

  /** Later writes do not change what it reads. */
  final class StoreSnapshot implements AutoCloseable {
    private final Snapshot snapshot = db.getSnapshot();
    private final ReadOptions reads = new ReadOptions().setSnapshot(snapshot);

    /** Passes on the selected records, in the order of their addresses. */
    void read(RecordQuery<?> query, Consumer<byte[]> each) throws RocksDBException {
      byte[] records = recordPrefix(query.type());
      Set<String> terms = query.terms();
      try (RocksIterator entries = db.newIterator(reads)) {
        if (terms == null) {
          for (entries.seek(records); isUnder(entries, records); entries.next()) {
            each.accept(entries.value());
          }
          return;
        }
        Set<byte[]> addresses = new TreeSet<>(Arrays::compareUnsigned);
        for (String term : terms) {
          byte[] prefix = termPrefix(query.type(), term);
          for (entries.seek(prefix); isUnder(entries, prefix); entries.next()) {
            addresses.add(after(prefix, entries.key()));
          }
        }
        for (byte[] address : addresses) {
          byte[] encoded = db.get(reads, concat(records, address));
          if (encoded != null) {
            each.accept(encoded);
          }
        }
      }
    }

    @Override
    public void close() {
      reads.close();
      db.releaseSnapshot(snapshot);
      unlock();
    }
  }

  /** Writes everything to disk. */
  void flush() throws RocksDBException {
    lock();
    try (FlushOptions waiting = new FlushOptions().setWaitForFlush(true)) {
      db.flush(waiting);
    } finally {
      unlock();
    }
  }

  @Override
  public void close() {
    closing.writeLock().lock();
    try {
      db.close();
      writes.close();
      options.close();
    } finally {
      closing.writeLock().unlock();
    }
  }

  /** Deletes the entry for the previous value's term, and notes where that for this one will be. */
  private void replaceValueTerm(RecordType<?> type, byte[] address, @Nullable String term)
      throws RocksDBException {
    byte[] key = concat(new byte[] {VALUE_TERM, (byte) type.id()}, address);
    byte[] previous = db.get(key);
    if (previous != null) {
      write(previous, null);
    }
    if (previous != null || term != null) {
      write(key, term == null ? null : concat(termPrefix(type, term), address));
    }
  }

  private <T extends SpecificRecordBase> Set<String> previousTerms(
      RecordType<T> type, String key, byte[] address) throws RocksDBException {
    byte[] prefix = termPrefix(type, key);
    try (RocksIterator entries = db.newIterator()) {
      entries.seekForPrev(concat(prefix, address));
      byte[] encoded =
          isUnder(entries, prefix)
              ? db.get(concat(recordPrefix(type), after(prefix, entries.key())))
              : null;
      return encoded == null
          ? Set.of()
          : type.terms(key, EncodedRecord.decode(type.codec(), encoded).value());
    }
  }

  private void write(byte[] key, byte @Nullable [] value) throws RocksDBException {
    if (value == null) {
      db.delete(writes, key);
    } else {
      db.put(writes, key, value);
    }
  }

  private void lock() throws RocksDBException {
    closing.readLock().lock();
    if (!db.isOwningHandle()) {
      unlock();
      throw new RocksDBException("it is closed");
    }
  }

  private void unlock() {
    closing.readLock().unlock();
  }

  /** Throws if a read failed, which an iterator shows only as an early end. */
  private static boolean isUnder(RocksIterator entries, byte[] prefix) throws RocksDBException {
    if (!entries.isValid()) {
      entries.status();
      return false;
    }
    byte[] key = entries.key();
    return key.length >= prefix.length
        && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length);
  }

  private static byte[] recordPrefix(RecordType<?> type) {
    return new byte[] {RECORD, (byte) type.id()};
  }

  /** The term's length comes first, so that no term is the beginning of another. */
  private static byte[] termPrefix(RecordType<?> type, String term) {
    byte[] text = term.getBytes(UTF_8);
    return ByteBuffer.allocate(2 + Integer.BYTES + text.length)
        .put(TERM)
        .put((byte) type.id())
        .putInt(text.length)
        .put(text)
        .array();
  }

  private static byte[] position(int partition, long offset) {
    return ByteBuffer.allocate(POSITION_BYTES).putInt(partition).putLong(offset).array();
  }

  private static byte[] concat(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  private static byte[] after(byte[] prefix, byte[] key) {
    return Arrays.copyOfRange(key, prefix.length, key.length);
  }
}
