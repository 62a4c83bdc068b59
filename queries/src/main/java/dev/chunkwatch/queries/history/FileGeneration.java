package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Moved;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The events of one target since it was last created or emptied, each once, across its renames. */
public final class FileGeneration {
  /** One rename, which is in the log under both keys. */
  private record Rename(String from, String writer, long position) {}

  private final @Nullable Rename until;
  private final BatchSpillFile spill = new BatchSpillFile();
  private final Map<String, Long> seen = new HashMap<>();
  private final Set<String> writers = new HashSet<>();
  private @Nullable Rename arrival;
  private @Nullable FileGeneration before;
  private Instant changedAt = Instant.EPOCH;
  private boolean whole = true;
  private boolean closed;
  private boolean ended;

  private FileGeneration(@Nullable Rename until) {
    this.until = until;
  }

  public static FileGeneration present(KafkaCluster kafka, Key target) throws IOException {
    return read(kafka, target.toString(), null);
  }

  public boolean isEmpty() {
    return spill.isEmpty() && (before == null || before.isEmpty());
  }

  /** Whether nothing was lost on the way to the log. */
  public boolean complete() {
    return whole && (before == null || (before.ended && before.complete()));
  }

  /** Whether its last writer finished the file. */
  public boolean closed() {
    return (spill.isEmpty() && before != null) ? before.closed() : closed;
  }

  /** By the writer's clock. */
  public Instant changedAt() {
    return changedAt;
  }

  void forEach(Consumer<Batch> visitor) throws IOException {
    if (before != null) {
      before.forEach(visitor);
    }
    spill.forEach(visitor);
  }

  private static FileGeneration read(KafkaCluster kafka, String key, @Nullable Rename until)
      throws IOException {
    FileGeneration generation = new FileGeneration(until);
    try (var log = kafka.consumer(Map.of("fetch.max.wait.ms", 50))) {
      String topic = kafka.events().name();
      var partition =
          new TopicPartition(topic, Topics.partitionOf(key, log.partitionsFor(topic).size()));
      log.assign(List.of(partition));
      long end = log.endOffsets(List.of(partition)).getOrDefault(partition, 0L);
      while (log.position(partition) < end) {
        for (var record : log.poll(Duration.ofMillis(50))) {
          Object body =
              key.equals(record.key()) ? kafka.events().decode(record.value()).getBody() : null;
          if (body instanceof Batch batch) {
            generation.add(batch);
          } else if (body instanceof Moved moved && moved.getEvents() != null) {
            generation.add(moved.getEvents());
          }
        }
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
    Rename arrival = generation.arrival;
    // Without the rename that it was read up to, a key's log tells of some other file.
    if (until != null && !generation.ended) {
      generation.spill.clear();
    } else if (arrival != null) {
      generation.before = read(kafka, arrival.from(), arrival);
    }
    return generation;
  }

  private void add(Batch batch) {
    if (ended) {
      return;
    }
    Writer writer = batch.getWriter();
    long known = seen.getOrDefault(writer.getId(), -1L);
    whole &= batch.getPrevious() <= known;
    List<Event> fresh = new ArrayList<>();
    for (Event event : batch.getEvents()) {
      long position = event.getPosition();
      if (ended || (position >= 0 && position <= known)) {
        continue;
      }
      seen.merge(writer.getId(), position, Math::max);
      if (startsAnew(writer, event)) {
        fresh.clear();
        renew(writer, event);
      }
      follow(writer, event);
      if (CapturedHistory.needs(event.getBody())) {
        fresh.add(event);
      }
    }
    if (!fresh.isEmpty()) {
      spill.add(new Batch(writer, -1L, fresh, 0L, null));
    }
  }

  private boolean startsAnew(Writer writer, Event event) {
    Object body = event.getBody();
    if (body instanceof Open open) {
      // The ranks of a job each create their common file, and not all at the same moment.
      return open.getAccess() == Access.CREATE && (!open.getCollective() || writers.isEmpty());
    } else if (body instanceof RenameTo) {
      ended =
          until != null
              && until.writer().equals(writer.getId())
              && until.position() == event.getPosition();
      return !ended;
    }
    return body instanceof Truncate || body instanceof RenameFrom || body instanceof Remove;
  }

  private void renew(Writer writer, Event event) {
    spill.clear();
    writers.clear();
    whole = true;
    changedAt = timeOf(writer, event);
    arrival =
        event.getBody() instanceof RenameFrom rename
            ? new Rename(rename.getTarget(), writer.getId(), event.getPosition())
            : null;
  }

  private void follow(Writer writer, Event event) {
    Object body = event.getBody();
    if (body instanceof RangeWrite) {
      closed = false;
      changedAt = timeOf(writer, event);
    } else if (body instanceof Open open && open.getAccess() != Access.READ) {
      writers.add(writer.getId());
    } else if (body instanceof Close close) {
      writers.remove(writer.getId());
      closed = close.getFinished();
      changedAt = timeOf(writer, event);
    } else if (body instanceof WriterEnd) {
      writers.remove(writer.getId());
    } else if (body instanceof Drop) {
      whole = false;
    }
  }

  private static Instant timeOf(Writer writer, Event event) {
    return Instant.EPOCH.plusNanos(writer.getClockOffset() + event.getTime());
  }
}
