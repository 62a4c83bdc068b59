package dev.chunkwatch.agent.translate;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DatasetResize;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.WriteAttribution;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Groups one round's events, given in the order they happened, into few batches.
 *
 * <p>Different writers' writes to one target may be reordered, but never past another kind of
 * event: if a file is emptied or renamed, the log must show which writes came before.
 */
public final class EventBatcher {
  private static final int MAX_EVENTS = 2000;

  private final List<OutgoingRecord> records = new ArrayList<>();
  private final Map<Key, KeyBatches> byKey = new HashMap<>();
  private final long maxBytes;
  private long bytes;

  public EventBatcher() {
    this(MemoryBudget.MAX_ROUND_BYTES);
  }

  public EventBatcher(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** Adds an event; {@code previous} is the position of the writer's last one for this key. */
  void add(Key key, Writer writer, long previous, Event event) {
    KeyBatches batches = byKey.computeIfAbsent(key, unused -> new KeyBatches());
    OpenBatch current = batches.open.get(writer.getId());
    boolean ordered = key.kind() == Key.Kind.TARGET && !isWrite(event.getBody());
    int eventBytes = MemoryBudget.estimateBytes(event);
    if (current == null
        || !current.hasRoomFor(eventBytes)
        || (ordered && !current.equals(batches.last))) {
      current = new OpenBatch(new Batch(writer, previous, new ArrayList<>(), 0L, null));
      records.add(new OutgoingRecord(key, current.batch));
      batches.last = current;
      bytes += 2L * MemoryBudget.estimateBytes(key);
    }
    if (ordered) {
      batches.open.clear();
    }
    batches.open.put(writer.getId(), current);
    current.batch.getEvents().add(event);
    current.bytes += eventBytes;
    bytes += eventBytes;
  }

  /** Whether further entries should wait for the next round. */
  public boolean isFull() {
    return bytes >= maxBytes;
  }

  public List<OutgoingRecord> records() {
    return records;
  }

  private static boolean isWrite(Object body) {
    return body instanceof RangeWrite
        || body instanceof DataWrite
        || body instanceof ChunkWrite
        || body instanceof WriteAttribution
        || body instanceof DatasetResize
        || body instanceof ChunkOpen;
  }

  /** The batches of one key that may still grow, by writer. */
  private static final class KeyBatches {
    final Map<String, OpenBatch> open = new HashMap<>();
    @Nullable OpenBatch last;
  }

  private static final class OpenBatch {
    final Batch batch;
    int bytes;

    OpenBatch(Batch batch) {
      this.batch = batch;
    }

    boolean hasRoomFor(int eventBytes) {
      return batch.getEvents().size() < MAX_EVENTS
          && bytes + eventBytes <= MemoryBudget.MAX_RECORD_BYTES;
    }
  }
}
