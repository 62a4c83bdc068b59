package dev.chunkwatch.queries.index;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDBException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the index holds: the store, the recent changes, and the offsets that both have reached. One
 * thread writes, and any number read. Once a write has failed, every read fails.
 */
final class IndexContents implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(IndexContents.class);
  private static final long RECENT_BYTES = 8 << 20;

  private final KafkaCluster kafka;
  private final Path folder;
  private final IndexCheckpoint checkpoint;
  private final RecentChanges recent = new RecentChanges(RECENT_BYTES);
  private final Map<TopicPartition, Long> offsets = new HashMap<>();
  private final Map<TopicPartition, Long> deletedBefore = new HashMap<>();
  private @Nullable IndexStore store;
  private @Nullable String failure;

  IndexContents(KafkaCluster kafka, Path folder) {
    this.kafka = kafka;
    this.folder = folder;
    checkpoint = new IndexCheckpoint(folder.resolve("index.checkpoint"));
  }

  /** With {@code reuse}, it continues from what was last closed in the folder. */
  synchronized void open(boolean reuse) {
    if (failure != null) {
      return;
    }
    try {
      Map<TopicPartition, Long> saved = checkpoint.take(SiteIndex.format(kafka));
      store = new IndexStore(folder.resolve("index"), !reuse || saved.isEmpty());
      offsets.putAll(reuse ? saved : Map.of());
    } catch (IOException | RocksDBException | RuntimeException | LinkageError e) {
      fail(e);
    }
  }

  /** For each partition that has had a record, the offset of the next. */
  synchronized Map<TopicPartition, Long> offsets() {
    return Map.copyOf(offsets);
  }

  synchronized <T extends SpecificRecordBase> void put(RecordType<T> type, TopicRecord<T> record) {
    offsets.put(type.topic().apply(kafka).partition(record.partition()), record.offset() + 1);
    try {
      if (failure == null) {
        byte[] encoded = EncodedRecord.encode(type.codec(), record);
        recent.add(type, store().put(type, record, encoded), encoded);
      }
    } catch (RocksDBException | RuntimeException e) {
      fail(e);
    }
  }

  /** Deletes the alerts that Kafka has, given the first offsets that it still holds. */
  synchronized void expireAlerts(Map<TopicPartition, Long> beginnings) {
    try {
      for (var begin : beginnings.entrySet()) {
        if (failure == null && begin.getValue() > deletedBefore.getOrDefault(begin.getKey(), 0L)) {
          store().deleteBefore(RecordType.ALERTS, begin.getKey().partition(), begin.getValue());
          deletedBefore.put(begin.getKey(), begin.getValue());
        }
      }
    } catch (RocksDBException e) {
      fail(e);
    }
  }

  /** One reader's place in the index. */
  final class IndexCursor {
    private final RecordQuery<?> query;
    private long changesSeen = -1;

    IndexCursor(RecordQuery<?> query) {
      this.query = query;
    }

    /**
     * Passes on the stored records the first time, and after that the changes since the last time.
     * Returns each partition's next offset.
     */
    Map<Integer, Long> read(Consumer<byte[]> each) {
      Map<Integer, Long> reached = new HashMap<>();
      try (IndexStore.StoreSnapshot stored = advance(reached, each)) {
        if (stored != null) {
          stored.read(query, each);
        }
        return reached;
      } catch (RocksDBException e) {
        throw new QueryException("the index cannot be read: " + e.getMessage(), e);
      }
    }

    /** Moves to the present. Records are passed on outside the lock, as a reader may be slow. */
    private IndexStore.@Nullable StoreSnapshot advance(
        Map<Integer, Long> reached, Consumer<byte[]> each) throws RocksDBException {
      String topic = query.type().topic().apply(kafka).name();
      Collection<byte[]> changes;
      synchronized (IndexContents.this) {
        IndexStore usable = store();
        offsets.forEach(
            (partition, offset) -> {
              if (partition.topic().equals(topic)) {
                reached.put(partition.partition(), offset);
              }
            });
        if (changesSeen < 0) {
          changesSeen = recent.count();
          return usable.snapshot();
        }
        changes = recent.after(changesSeen, query);
        changesSeen = recent.count();
      }
      changes.forEach(each);
      return null;
    }
  }

  /** Makes every later read fail, and leaves no checkpoint. */
  synchronized void discard(String why) {
    failure = why;
  }

  @Override
  public void close() {
    IndexStore closing;
    synchronized (this) {
      closing = store;
      try {
        if (failure == null && closing != null) {
          closing.flush();
          checkpoint.write(SiteIndex.format(kafka), offsets);
        }
      } catch (IOException | RocksDBException e) {
        LOG.warn("the index was not saved, and will be built again: {}", e.getMessage());
      }
      failure = "it is closed";
    }
    if (closing != null) {
      closing.close();
    }
  }

  private IndexStore store() {
    if (failure != null || store == null) {
      throw new QueryException(
          "the index cannot be used: " + Objects.toString(failure, "it is not open yet"));
    }
    return store;
  }

  private void fail(Throwable cause) {
    failure = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    LOG.warn("the index has failed, so commands will read Kafka themselves: {}", failure);
  }
}
