package dev.chunkwatch.streams.topology;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.CompressionType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;

/**
 * Makes the stores of all partitions share one budget of memory outside the heap. By default each
 * would take 100 MB, and more for its indexes as it grows. Public for Kafka Streams to create it.
 */
public final class RocksMemory implements RocksDBConfigSetter {
  private static final long BUDGET = 384L << 20;
  private static final double SHARE_OF_INDEXES = 0.3;

  private static final Cache CACHE = new LRUCache(BUDGET, -1, false, SHARE_OF_INDEXES);
  private static final WriteBufferManager WRITES = new WriteBufferManager(BUDGET / 2, CACHE);

  @Override
  public void setConfig(String store, Options options, Map<String, Object> config) {
    BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
    table.setBlockCache(CACHE);
    table.setCacheIndexAndFilterBlocks(true);
    table.setCacheIndexAndFilterBlocksWithHighPriority(true);
    options.setTableFormatConfig(table);
    options.setWriteBufferManager(WRITES);
    // The rows of a key all begin with its path, and most hold its writer.
    options.setCompressionType(CompressionType.LZ4_COMPRESSION);
  }

  /** The budget lasts as long as the process. */
  @Override
  public void close(String store, Options options) {}
}
