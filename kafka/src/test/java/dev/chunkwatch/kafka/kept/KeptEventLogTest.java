package dev.chunkwatch.kafka.kept;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.EventLog.Extent;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A log of 30 records whose keys are a, b, c, a and so on, and whose times are their offsets. */
class KeptEventLogTest {
  @TempDir Path folder;

  /** Where Kafka's part begins. */
  private long start;

  @Test
  void aNeededKeyIsReadWholeAcrossTrimmings() throws IOException {
    trim(10, Map.of("a", 0L));
    trim(20, Map.of("a", 0L, "b", 0L));

    assertThat(offsetsOf("a")).containsExactly(0L, 3L, 6L, 9L, 12L, 15L, 18L, 21L, 24L, 27L);
    assertThat(open().keptFrom("b", 0)).hasValue(10);
    assertThat(open().keptFrom("c", 0)).hasValue(20);
    assertThat(open().seek(Map.of(0, Instant.ofEpochMilli(4))).get(0).offset()).isEqualTo(6);
  }

  @Test
  void aKillBeforeKafkaDeletesRepeatsNothing() throws IOException {
    trim(10, Map.of("a", 0L));
    start = 0;

    assertThat(offsetsOf("a")).hasSize(10).doesNotHaveDuplicates();
  }

  @Test
  void aKillWhileCopyingLosesNothing() throws IOException {
    trim(10, Map.of("a", 0L));
    Supplier<TopicRecord<Envelope>> dying =
        () -> {
          throw new IllegalStateException("killed");
        };
    assertThatThrownBy(() -> partition().extend(new Extent(10, 20), dying, needs(Map.of("a", 0L))))
        .hasMessage("killed");

    assertThat(KeptPartition.folder(kafka(), 0).toFile().list()).containsOnly("index", "0.gz");
    assertThat(offsetsOf("a")).hasSize(10);
    trim(25, Map.of("a", 0L));
    assertThat(offsetsOf("a")).hasSize(10);
  }

  @Test
  void whatIsNoLongerNeededIsDeletedAndNoLongerPromised() throws IOException {
    trim(10, Map.of("a", 0L, "b", 0L));
    EventLog begun = open();
    assertThat(begun.keptFrom("b", 0)).hasValue(0);

    partition().release(needs(Map.of("a", 0L)));

    assertThat(offsetsOf("a")).hasSize(10);
    assertThat(open().keptFrom("b", 0)).hasValue(10);
    assertThatThrownBy(() -> begun.read(Set.of("b"), Map.of(0, new Extent(0, 30))).next(0))
        .hasMessageContaining("try again");

    partition().release(needs(Map.of()));

    assertThat(KeptPartition.folder(kafka(), 0).toFile().list()).containsExactly("index");
  }

  @Test
  void aHoleThatSomebodyElseMadeEndsThePromise() throws IOException {
    trim(10, Map.of("a", 0L));
    start = 15;
    assertThat(open().keptFrom("a", 0)).hasValue(15);

    trim(20, Map.of("a", 0L));
    assertThat(open().keptFrom("a", 0)).hasValue(15);
  }

  private void trim(long end, Map<String, Long> needed) throws IOException {
    Extent range = new Extent(start, end);
    EventLog.Cursor records = new Live().read(needed.keySet(), Map.of(0, range));
    partition().extend(range, () -> records.next(0), needs(needed));
    start = end;
  }

  private List<Long> offsetsOf(String key) {
    try (EventLog log = open()) {
      Extent all = new Extent(log.keptFrom(key, 0).orElseThrow(), 30);
      EventLog.Cursor cursor = log.read(Set.of(key), Map.of(0, all));
      return Stream.generate(() -> cursor.next(0))
          .takeWhile(Objects::nonNull)
          .peek(record -> assertThat(record).isEqualTo(record(record.offset())))
          .map(TopicRecord::offset)
          .toList();
    }
  }

  private static TopicRecord<Envelope> record(long offset) {
    String key = Character.toString('a' + (int) offset % 3);
    Envelope value = new Envelope(new Settled("at " + offset));
    return new TopicRecord<>(key, value, 0, offset, Instant.ofEpochMilli(offset));
  }

  private KafkaCluster kafka() {
    return new KafkaCluster(Map.of(), Topics.DEFAULT, folder);
  }

  private KeptPartition partition() throws IOException {
    return new KeptPartition(kafka(), 0);
  }

  private EventLog open() {
    return new KeptEventLog(kafka(), new Live());
  }

  private static KeptPartition.Needs needs(Map<String, Long> starts) {
    return new KeptPartition.Needs() {
      @Override
      public Map<String, Long> starts() {
        return starts;
      }

      @Override
      public boolean includes(String key, long offset, Instant time) {
        return offset >= starts.getOrDefault(key, Long.MAX_VALUE);
      }
    };
  }

  private final class Live implements EventLog {
    @Override
    public int partitions() {
      return 1;
    }

    @Override
    public Optional<Map<Integer, Long>> processed() {
      return Optional.empty();
    }

    @Override
    public Extent extent(int partition) {
      return new Extent(start, 30);
    }

    @Override
    public Map<Integer, Position> seek(Map<Integer, Instant> times) {
      long offset = Math.max(start, times.get(0).toEpochMilli());
      return Map.of(0, new Position(offset, Instant.ofEpochMilli(offset)));
    }

    @Override
    public Cursor read(Set<String> keys, Map<Integer, Extent> extents) {
      assertThat(extents.get(0).start()).isGreaterThanOrEqualTo(start);
      Iterator<TopicRecord<Envelope>> records =
          LongStream.range(extents.get(0).start(), extents.get(0).end())
              .mapToObj(KeptEventLogTest::record)
              .filter(record -> keys.contains(record.key()))
              .iterator();
      return partition -> records.hasNext() ? records.next() : null;
    }

    @Override
    public Map<String, JobRecord> jobRecords(Predicate<String> keys) {
      return Map.of();
    }

    @Override
    public void close() {}
  }
}
