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
 * Gathers one round's events, given in the order they happened, into few batches.
 *
 * <p>Writes of different writers to one target may be regrouped, but none crosses another kind of
 * event: if a file is emptied or renamed, the log must show which writes came before.
 */
public final class EventBatcher {
  private static final int MAX_EVENTS = 2000;

  private final List<OutgoingRecord> records = new ArrayList<>();
  private final Map<Key, KeyBatches> lanes = new HashMap<>();
  private final long maxWeight;
  private long weight;

  public EventBatcher() {
    this(MemoryBudget.MAX_ROUND_BYTES);
  }

  public EventBatcher(long maxWeight) {
    this.maxWeight = maxWeight;
  }

  /** Adds an event; {@code previous} is the position of the writer's last one for this key. */
  void add(Key key, Writer writer, long previous, Event event) {
    KeyBatches lane = lanes.computeIfAbsent(key, unused -> new KeyBatches());
    OpenBatch growing = lane.open.get(writer.getId());
    boolean ordered = key.kind() == Key.Kind.TARGET && !isWrite(event.getBody());
    int more = MemoryBudget.estimateBytes(event);
    if (growing == null || !growing.hasRoomFor(more) || (ordered && !growing.equals(lane.last))) {
      growing = new OpenBatch(new Batch(writer, previous, new ArrayList<>(), 0L, null));
      records.add(new OutgoingRecord(key, growing.batch));
      lane.last = growing;
      weight += 2L * MemoryBudget.estimateBytes(key);
    }
    if (ordered) {
      lane.open.clear();
    }
    lane.open.put(writer.getId(), growing);
    growing.batch.getEvents().add(event);
    growing.weight += more;
    weight += more;
  }

  /** Whether further entries should wait for the next round. */
  public boolean isFull() {
    return weight >= maxWeight;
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
    int weight;

    OpenBatch(Batch batch) {
      this.batch = batch;
    }

    boolean hasRoomFor(int more) {
      return batch.getEvents().size() < MAX_EVENTS
          && weight + more <= MemoryBudget.MAX_RECORD_BYTES;
    }
  }
}
