package dev.chunkwatch.queries.index;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Health;
import dev.chunkwatch.avro.JobRecord;
import org.jspecify.annotations.Nullable;

/** Is told of every record as the index reads it, on the index's thread. Null is a tombstone. */
public interface IndexListener {
  void putFile(String key, @Nullable FileState state);

  void putJob(String key, @Nullable JobRecord record);

  void putAlert(String id, @Nullable Alert alert);

  void putHealth(String key, @Nullable Health health);

  /** How many partitions the event log has. */
  void setPartitionCount(int count);
}
