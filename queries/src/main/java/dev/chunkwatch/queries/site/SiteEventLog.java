package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.EventLog.Position;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.queries.site.SiteProtocol.Kind;
import dev.chunkwatch.queries.site.SiteProtocol.Message;
import java.io.DataInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * The event log as a site's agent shows it to this user. A range is copied to a temporary file at
 * once, so that the agent does not wait while it is worked through.
 */
final class SiteEventLog implements EventLog {
  private final SiteClient agent;
  private final List<CopiedRange> copies = new ArrayList<>();
  private int partitions;

  SiteEventLog(SiteClient agent) {
    this.agent = agent;
  }

  @Override
  public int partitions() {
    if (partitions == 0) {
      partitions = agent.ask(Kind.PARTITIONS, Message.EMPTY, DataInputStream::readInt);
    }
    return partitions;
  }

  @Override
  public Optional<Map<Integer, Long>> processed() {
    return agent.ask(
        Kind.PROCESSED,
        Message.EMPTY,
        in -> in.readBoolean() ? Optional.of(SiteProtocol.readNumbers(in)) : Optional.empty());
  }

  @Override
  public Extent extent(int partition) {
    return agent.ask(
        Kind.EXTENT,
        out -> out.writeInt(partition),
        in -> new Extent(in.readLong(), in.readLong()));
  }

  @Override
  public Map<Integer, Position> seek(Map<Integer, Instant> times) {
    Map<Integer, Long> millis = new HashMap<>();
    times.forEach((partition, time) -> millis.put(partition, time.toEpochMilli()));
    return agent.ask(
        Kind.SEEK, out -> SiteProtocol.writeNumbers(out, millis), SiteEventLog::readPositions);
  }

  @Override
  public Cursor read(Set<String> keys, Map<Integer, Extent> extents) {
    close();
    Map<Integer, CopiedRange> ranges = new HashMap<>();
    extents.forEach((partition, extent) -> ranges.put(partition, copy(keys, partition, extent)));
    return partition -> Objects.requireNonNull(ranges.get(partition)).next();
  }

  @Override
  public Map<String, JobRecord> jobRecords(Predicate<String> keys) {
    Map<String, JobRecord> latest = new HashMap<>();
    Consumer<TopicRecord<JobRecord>> keep =
        record ->
            latest.compute(record.key(), (key, old) -> keys.test(key) ? record.value() : null);
    try (RecordStream jobs = agent.open(RecordQuery.all(RecordType.JOBS), keep)) {
      jobs.catchUp();
    }
    return latest;
  }

  @Override
  public void close() {
    copies.forEach(CopiedRange::close);
    copies.clear();
  }

  private CopiedRange copy(Set<String> keys, int partition, Extent extent) {
    CopiedRange copy = new CopiedRange();
    copies.add(copy);
    Message question =
        out -> {
          SiteProtocol.writeTexts(out, keys);
          out.writeInt(partition);
          out.writeLong(extent.start());
          out.writeLong(extent.end());
        };
    return agent.ask(Kind.EVENTS, question, copy, in -> copy);
  }

  private static Map<Integer, Position> readPositions(DataInputStream in) throws IOException {
    Map<Integer, Long> offsets = SiteProtocol.readNumbers(in);
    Map<Integer, Long> times = SiteProtocol.readNumbers(in);
    Map<Integer, Position> positions = new HashMap<>();
    offsets.forEach(
        (partition, offset) -> {
          Long time = times.get(partition);
          positions.put(
              partition, new Position(offset, time == null ? null : Instant.ofEpochMilli(time)));
        });
    return positions;
  }
}
