package dev.chunkwatch.agent;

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
final class Batches {
  private static final int MAX_EVENTS = 2000;

  private final List<Outgoing> records = new ArrayList<>();
  private final Map<Key, Lane> lanes = new HashMap<>();
  private final long maxWeight;
  private long weight;

  Batches() {
    this(Memory.ROUND);
  }

  Batches(long maxWeight) {
    this.maxWeight = maxWeight;
  }

  /** Adds an event; {@code previous} is the position of the writer's last one for this key. */
  void add(Key key, Writer writer, long previous, Event event) {
    Lane lane = lanes.computeIfAbsent(key, unused -> new Lane());
    Growing growing = lane.open.get(writer.getId());
    boolean ordered = key.kind() == Key.Kind.TARGET && !isWrite(event.getBody());
    int more = Memory.weigh(event);
    if (growing == null || !growing.hasRoomFor(more) || (ordered && !growing.equals(lane.last))) {
      growing = new Growing(new Batch(writer, previous, new ArrayList<>(), 0L, null));
      records.add(new Outgoing(key, growing.batch));
      lane.last = growing;
      weight += 2L * Memory.weigh(key);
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
  boolean isFull() {
    return weight >= maxWeight;
  }

  List<Outgoing> records() {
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
  private static final class Lane {
    final Map<String, Growing> open = new HashMap<>();
    @Nullable Growing last;
  }

  private static final class Growing {
    final Batch batch;
    int weight;

    Growing(Batch batch) {
      this.batch = batch;
    }

    boolean hasRoomFor(int more) {
      return batch.getEvents().size() < MAX_EVENTS && weight + more <= Memory.RECORD;
    }
  }
}
