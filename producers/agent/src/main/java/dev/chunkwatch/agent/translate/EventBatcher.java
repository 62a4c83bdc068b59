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
  private static final long SHARED_TIME_NANOS = 10_000_000;

  private final List<OutgoingRecord> records = new ArrayList<>();
  private final Map<Key, KeyBatches> byKey = new HashMap<>();
  private final long maxBytes;
  private long bytes;

  /** The batch that took the last event, and most likely takes the next. */
  private @Nullable OpenBatch latest;

  public EventBatcher() {
    this(MemoryBudget.MAX_ROUND_BYTES);
  }

  public EventBatcher(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** Adds an event; {@code previous} is the position of the writer's last one for this key. */
  void add(Key key, Writer writer, long previous, Event event) {
    int eventBytes = MemoryBudget.estimateBytes(event);
    boolean ordered = key.kind() == Key.Kind.TARGET && !isWrite(event.getBody());
    OpenBatch current = latest;
    if (ordered
        || current == null
        || !current.isOf(key, writer)
        || !current.hasRoomFor(eventBytes)) {
      current = choose(key, writer, previous, ordered, eventBytes);
      latest = current;
    }
    if (event.getBody() instanceof RangeWrite) {
      shareTime(event.getTime(), current.batch.getEvents());
    }
    current.batch.getEvents().add(event);
    current.bytes += eventBytes;
    bytes += eventBytes;
  }

  private OpenBatch choose(Key key, Writer writer, long previous, boolean ordered, int eventBytes) {
    KeyBatches batches = byKey.computeIfAbsent(key, unused -> new KeyBatches());
    OpenBatch current = batches.open.get(writer.getId());
    if (current == null
        || !current.hasRoomFor(eventBytes)
        || (ordered && !current.equals(batches.last))) {
      current = new OpenBatch(key, new Batch(writer, previous, new ArrayList<>(), 0L, null));
      records.add(new OutgoingRecord(key, current.batch));
      batches.last = current;
      bytes += 2L * MemoryBudget.estimateBytes(key);
    }
    if (ordered) {
      batches.open.clear();
    }
    batches.open.put(writer.getId(), current);
    return current;
  }

  /**
   * Gives a write's time to the events that have just led up to it. No rule needs theirs exactly,
   * and a time of its own is much of what an event takes once compressed.
   */
  private static void shareTime(long time, List<Event> before) {
    for (int i = before.size() - 1; i >= 0; i--) {
      Event event = before.get(i);
      if (!leadsUpToAWrite(event.getBody()) || time - event.getTime() > SHARED_TIME_NANOS) {
        return;
      }
      event.setTime(time);
    }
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
        || body instanceof ChunkWrite
        || body instanceof ChunkOpen
        || leadsUpToAWrite(body);
  }

  private static boolean leadsUpToAWrite(Object body) {
    return body instanceof DataWrite
        || body instanceof WriteAttribution
        || body instanceof DatasetResize;
  }

  /** The batches of one key that may still grow, by writer. */
  private static final class KeyBatches {
    final Map<String, OpenBatch> open = new HashMap<>();
    @Nullable OpenBatch last;
  }

  private static final class OpenBatch {
    final Key key;
    final Batch batch;
    int bytes;

    OpenBatch(Key key, Batch batch) {
      this.key = key;
      this.batch = batch;
    }

    boolean isOf(Key key, Writer writer) {
      return this.key.equals(key) && batch.getWriter().getId().equals(writer.getId());
    }

    boolean hasRoomFor(int eventBytes) {
      return batch.getEvents().size() < MAX_EVENTS
          && bytes + eventBytes <= MemoryBudget.MAX_RECORD_BYTES;
    }
  }
}
