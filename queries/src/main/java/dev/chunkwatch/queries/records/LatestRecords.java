package dev.chunkwatch.queries.records;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** The latest value of each key that a query selects. */
public final class LatestRecords<T extends SpecificRecordBase> implements AutoCloseable {
  private final Function<T, @Nullable T> keep;
  private final Map<String, T> latest = new HashMap<>();
  private final Map<String, Long> firstOffsets = new HashMap<>();
  private final RecordStream stream;
  private BiConsumer<String, T> listener = (key, value) -> {};

  /** Returns once it holds everything that was committed before the call. */
  public LatestRecords(RecordSource source, RecordQuery<T> query) {
    this(source, query, value -> value);
  }

  /** Likewise. {@code keep} gives what to keep of a value, or null to leave its key out. */
  public LatestRecords(RecordSource source, RecordQuery<T> query, Function<T, @Nullable T> keep) {
    this.keep = keep;
    stream = source.open(query, this::accept);
    try {
      stream.catchUp();
    } catch (RuntimeException e) {
      stream.close();
      throw e;
    }
  }

  /** Passes each later value that is kept, with its key, to a listener. */
  public void onChange(BiConsumer<String, T> listener) {
    this.listener = listener;
  }

  public Map<String, T> byKey() {
    return Collections.unmodifiableMap(latest);
  }

  /** The keys, oldest first. */
  public List<String> keys() {
    return latest.keySet().stream().sorted(Comparator.comparing(firstOffsets::get)).toList();
  }

  /** The values, in the order of {@link #keys}. */
  public List<T> values() {
    return keys().stream().map(latest::get).toList();
  }

  public void catchUp() {
    stream.catchUp();
  }

  /** Follows changes until a condition holds. Returns false if the deadline comes first. */
  public boolean await(BooleanSupplier condition, Instant deadline) {
    while (!condition.getAsBoolean()) {
      if (MonotonicClock.hasPassed(deadline)) {
        return false;
      }
      stream.poll();
    }
    return true;
  }

  @Override
  public void close() {
    stream.close();
  }

  private void accept(TopicRecord<T> record) {
    T value = record.value() == null ? null : keep.apply(record.value());
    if (value == null) {
      latest.remove(record.key());
      firstOffsets.remove(record.key());
    } else {
      T old = latest.put(record.key(), value);
      firstOffsets.putIfAbsent(record.key(), record.offset());
      // The monitor repeats alerts, so that retention keeps them.
      if (!(value instanceof Alert && value.equals(old))) {
        listener.accept(record.key(), value);
      }
    }
  }
}
