package dev.chunkwatch.kafka.kept;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.KafkaEventLog;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.KeptIndex.Part;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;

/** The event log of an embedded stack: the records that it has kept aside, and then Kafka's. */
public final class KeptEventLog implements EventLog {
  private final KafkaCluster kafka;
  private final EventLog live;

  /** By partition: the index as it was when the caller last asked where records are. */
  private final Map<Integer, KeptIndex> indexes = new HashMap<>();

  private final List<PartReader> readers = new ArrayList<>();

  KeptEventLog(KafkaCluster kafka, EventLog live) {
    this.kafka = kafka;
    this.live = live;
  }

  /** All that there is of the event log, on a cluster too. */
  public static EventLog open(KafkaCluster kafka) {
    EventLog live = new KafkaEventLog(kafka);
    return kafka.dataFolder().isPresent() ? new KeptEventLog(kafka, live) : live;
  }

  @Override
  public int partitions() {
    return live.partitions();
  }

  @Override
  public Optional<Map<Integer, Long>> processed() {
    return live.processed();
  }

  @Override
  public Extent extent(int partition) {
    // Kafka is asked first, since the index is written before Kafka drops anything.
    Extent extent = live.extent(partition);
    KeptIndex index = readIndex(partition);
    if (index.end() < extent.start()) {
      index = new KeptIndex(extent.start(), Map.of(), List.of());
    }
    indexes.put(partition, index);
    return new Extent(index.end(), extent.end());
  }

  @Override
  public OptionalLong keptFrom(String key, int partition) {
    KeptIndex index = index(partition);
    return OptionalLong.of(index.starts().getOrDefault(key, index.end()));
  }

  @Override
  public Optional<String> loss() {
    return HistoryLedger.of(kafka).loss(HistoryLedger.Kind.EVENTS, HistoryLedger.Kind.STATE);
  }

  @Override
  public Map<Integer, Position> seek(Map<Integer, Instant> times) {
    Map<Integer, Position> positions = new HashMap<>(live.seek(times));
    times.forEach(
        (partition, time) -> {
          Predicate<Part> late = part -> !part.latest().isBefore(time);
          try (PartReader reader = reader(partition, late, key -> true)) {
            TopicRecord<Envelope> record = reader.next();
            while (record != null && record.time().isBefore(time)) {
              record = reader.next();
            }
            if (record != null) {
              positions.put(partition, new Position(record.offset(), record.time()));
            }
          }
        });
    return positions;
  }

  @Override
  public Cursor read(Set<String> keys, Map<Integer, Extent> extents) {
    closeReaders();
    Map<Integer, Extent> rest = new HashMap<>();
    Map<Integer, Cursor> kept = new HashMap<>();
    extents.forEach(
        (partition, extent) -> {
          long end = index(partition).end();
          rest.put(partition, new Extent(Math.max(end, extent.start()), extent.end()));
          kept.put(partition, readKept(keys, partition, extent));
        });
    Cursor inKafka = live.read(keys, rest);
    return partition -> {
      Cursor first = kept.get(partition);
      TopicRecord<Envelope> record = first == null ? null : first.next(partition);
      if (record != null) {
        return record;
      }
      kept.remove(partition);
      try {
        return inKafka.next(partition);
      } catch (OffsetOutOfRangeException e) {
        throw droppedMeanwhile();
      }
    };
  }

  @Override
  public Map<String, JobRecord> jobRecords(Predicate<String> keys) {
    return live.jobRecords(keys);
  }

  @Override
  public void close() {
    closeReaders();
    live.close();
  }

  private Cursor readKept(Set<String> keys, int partition, Extent extent) {
    KeptIndex promised = index(partition);
    if (extent.start() >= promised.end()) {
      return any -> null;
    }
    Predicate<Part> wanted =
        part ->
            part.start() < extent.end()
                && part.end() > extent.start()
                && !Collections.disjoint(keys, part.firsts().keySet());
    PartReader reader = reader(partition, wanted, keys::contains);
    readers.add(reader);
    return any -> {
      for (var record = reader.next(); record != null; record = reader.next()) {
        if (record.offset() >= extent.start() && record.offset() < extent.end()) {
          return record;
        }
      }
      Map<String, Long> starts = readIndex(partition).starts();
      for (String key : keys) {
        Long start = promised.starts().get(key);
        if (start != null && !start.equals(starts.get(key))) {
          throw droppedMeanwhile();
        }
      }
      return null;
    };
  }

  private static UncheckedIOException droppedMeanwhile() {
    return new UncheckedIOException(
        new IOException("the stack dropped old history while it was being read; try again"));
  }

  private PartReader reader(int partition, Predicate<Part> wanted, Predicate<String> keys) {
    Path folder = KeptPartition.folder(kafka, partition);
    List<Path> files =
        index(partition).parts().stream()
            .filter(wanted)
            .map(part -> folder.resolve(part.fileName()))
            .toList();
    return new PartReader(files, partition, keys);
  }

  private KeptIndex index(int partition) {
    if (!indexes.containsKey(partition)) {
      extent(partition);
    }
    return Objects.requireNonNull(indexes.get(partition));
  }

  private KeptIndex readIndex(int partition) {
    try {
      return KeptIndex.read(KeptPartition.folder(kafka, partition));
    } catch (IOException e) {
      throw PartReader.unreadable(e);
    }
  }

  private void closeReaders() {
    readers.forEach(PartReader::close);
    readers.clear();
  }
}
