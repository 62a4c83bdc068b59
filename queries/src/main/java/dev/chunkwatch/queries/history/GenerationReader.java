package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.HistoryStart;
import dev.chunkwatch.avro.Moved;
import dev.chunkwatch.kafka.TopicRecord;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a key's present generation from its partition of the event log: the offsets that its {@link
 * FileState} names, and then what the monitor has yet to process. If the state names no offsets, as
 * in release 0.1.0, the range is the whole partition.
 */
final class GenerationReader {
  /** One partition of the event log at a time. */
  interface Partitions {
    /** The offsets in which all of the key's records are, and how far the monitor is among them. */
    Offsets offsetsOf(String key);

    /** The key's records from {@code start} up to but excluding {@code end}, and then null. */
    Supplier<@Nullable TopicRecord<Envelope>> read(String key, long start, long end);
  }

  /** {@code processed} is the first offset that the monitor has not processed. */
  record Offsets(long beginning, long processed, long end) {}

  private final Partitions log;

  GenerationReader(Partitions log) {
    this.log = log;
  }

  /** {@code state} is null if there is none. It must be no older than the monitor's offsets. */
  FileGeneration read(String key, @Nullable FileState state) {
    Offsets offsets = log.offsetsOf(key);
    FileGeneration generation = new FileGeneration(null);
    List<HistoryStart> starts = List.of();
    long next = offsets.beginning();
    if (state != null && !state.getRemoved()) {
      starts = state.getHistoryStarts();
      long start = startOf(key, starts, offsets);
      Long end = state.getHistoryEnd();
      long checked = Objects.requireNonNullElse(end, offsets.processed());
      next = Math.max(start, Objects.requireNonNullElse(end, offsets.end()));
      boolean kept = noteCut(generation, key, starts, offsets);
      readInto(generation, key, start, next, kept ? checked : 0);
    }
    readInto(generation, key, Math.max(next, offsets.processed()), offsets.end(), 0);
    followRename(generation, starts);
    return generation;
  }

  /** Prepends the events under the key that the file came from, and so on. */
  private void followRename(FileGeneration generation, List<HistoryStart> starts) {
    FileGeneration.Rename rename = generation.arrival();
    if (rename == null) {
      return;
    }
    // After a rename that the monitor has yet to process, the starts are another file's.
    boolean current = !starts.isEmpty() && starts.get(0).getOffset() == generation.arrivalOffset();
    List<HistoryStart> earlierStarts = current ? starts.subList(1, starts.size()) : List.of();
    Offsets offsets = log.offsetsOf(rename.fromKey());
    long start = startOf(rename.fromKey(), earlierStarts, offsets);
    FileGeneration earlier = new FileGeneration(rename);
    long checked = noteCut(earlier, rename.fromKey(), earlierStarts, offsets) ? offsets.end() : 0;
    readInto(earlier, rename.fromKey(), start, offsets.end(), checked);
    // If the rename is not in the log, the events that were read are about some other file.
    if (earlier.hasDeparted()) {
      followRename(earlier, earlierStarts);
      generation.prepend(earlier);
    }
  }

  private static long startOf(String key, List<HistoryStart> starts, Offsets offsets) {
    return Math.max(offsets.beginning(), namedStart(key, starts).orElse(0));
  }

  /** Tells the generation if its start is gone. Returns whether that is known to be there. */
  private static boolean noteCut(
      FileGeneration generation, String key, List<HistoryStart> starts, Offsets offsets) {
    OptionalLong start = namedStart(key, starts);
    if (start.isPresent() && start.getAsLong() < offsets.beginning()) {
      generation.cutStart();
      return false;
    }
    return start.isPresent();
  }

  private static OptionalLong namedStart(String key, List<HistoryStart> starts) {
    boolean known = !starts.isEmpty() && starts.get(0).getKey().equals(key);
    return known ? OptionalLong.of(starts.get(0).getOffset()) : OptionalLong.empty();
  }

  /** The monitor has checked that no batch is missing before the offset {@code checked}. */
  private void readInto(FileGeneration generation, String key, long start, long end, long checked) {
    Supplier<@Nullable TopicRecord<Envelope>> records = log.read(key, start, end);
    TopicRecord<Envelope> record;
    while (!generation.hasDeparted() && (record = records.get()) != null) {
      Object body = record.value() == null ? null : record.value().getBody();
      Object events = body instanceof Moved moved ? moved.getEvents() : body;
      if (events instanceof Batch batch) {
        generation.add(batch, record.offset(), record.offset() < checked);
      } else if (record.value() == null) {
        generation.addUnseenChange();
      }
    }
  }
}
