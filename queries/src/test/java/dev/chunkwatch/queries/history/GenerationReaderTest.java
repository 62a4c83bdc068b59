package dev.chunkwatch.queries.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DatasetLayout;
import dev.chunkwatch.avro.DatasetResize;
import dev.chunkwatch.avro.DatasetType;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.HistoryStart;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Storage;
import dev.chunkwatch.avro.WriteAttribution;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.kafka.TopicRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GenerationReaderTest {
  private static final String FILE = "target::/a.h5";
  private static final String DRAFT = "target::/a.tmp";
  private static final Open CREATE = new Open(Family.HDF5, Access.CREATE, true, null);
  private static final Close CLOSE = new Close(true);

  private final List<TopicRecord<Envelope>> log = new ArrayList<>();
  private final Set<Long> offsetsRead = new TreeSet<>();
  private final Map<String, Long> previous = new HashMap<>();
  private long position;
  private long beginning;
  private long unprocessed;

  @Test
  void onlyTheNamedRangeIsReadThoughItsRanksBeganEarlier() throws IOException {
    append(FILE, "rank0", CREATE, write(1), CLOSE);
    append(FILE, "rank1", write(2));
    append(FILE, "rank0", CREATE, write(3));
    append(FILE, "rank1", CREATE, write(4), CLOSE);
    append(DRAFT, "other", CREATE);

    FileGeneration generation = read(state(4L, new HistoryStart(FILE, 2L)));

    assertThat(writesOf(generation)).containsExactly(3L, 4L);
    assertThat(generation.complete()).isTrue();
    assertThat(offsetsRead).containsExactly(2L, 3L);
  }

  @Test
  void chunksBeyondTheRecordedShapeGrowItUntilAShapeIsRecordedAgain() throws IOException {
    ByteBuffer type = ByteBuffer.allocate(1);
    DatasetLayout layout =
        new DatasetLayout(
            800L,
            true,
            true,
            Storage.CHUNKED,
            1,
            "/d",
            List.of(0L),
            List.of(-1L),
            List.of(10L),
            List.of(),
            ByteBuffer.allocate(0));
    append(FILE, "w", CREATE, new DatasetType(800L, 0, type), layout);
    append(FILE, "w", new WriteAttribution(800L, 5L, 0, List.of(2L)), write(5));

    CapturedHistory grown = new CapturedHistory(read(state(null)), true);
    append(FILE, "w", new DatasetResize(800L, List.of(15L)));
    CapturedHistory cut = new CapturedHistory(read(state(null)), true);

    assertThat(grown.writtenShape(grown.datasets().get(0))).containsExactly(30L);
    assertThat(cut.writtenShape(cut.datasets().get(0))).containsExactly(15L);
    List<Object> kept = new ArrayList<>();
    cut.forEachWrite(kept::add);
    assertThat(kept).isEmpty();
  }

  @Test
  void aStateThatNamesNoRangeHasTheWholePartitionRead() throws IOException {
    append(FILE, "w", CREATE, write(1));
    append(DRAFT, "other", CREATE);
    append(FILE, "w", write(2), CLOSE);

    assertThat(writesOf(read(state(null)))).containsExactly(1L, 2L);
  }

  @Test
  void whatTheMonitorHasYetToProcessIsReadToo() throws IOException {
    append(FILE, "w", CREATE, write(1), CLOSE);
    append(DRAFT, "other", CREATE);
    append(FILE, "w", write(2));
    unprocessed = 1;

    assertThat(writesOf(read(state(1L, new HistoryStart(FILE, 0L))))).containsExactly(1L, 2L);
    assertThat(offsetsRead).containsExactly(0L, 2L);
  }

  @Test
  void aFileWithNoStateIsLookedForOnlyWhereTheMonitorHasNotBeen() throws IOException {
    append(DRAFT, "other", CREATE);
    append(FILE, "w", CREATE, write(1));
    unprocessed = 1;

    assertThat(writesOf(read(null))).containsExactly(1L);
    assertThat(offsetsRead).containsExactly(1L);
  }

  @Test
  void aRenameIsFollowedToItsOwnGenerationOfTheOldName() throws IOException {
    append(DRAFT, "w", CREATE, write(1), CLOSE);
    append(DRAFT, "w", CREATE, write(2), CLOSE);
    rename();
    append(DRAFT, "w", CREATE, write(3), CLOSE);

    FileGeneration generation =
        read(state(4L, new HistoryStart(FILE, 3L), new HistoryStart(DRAFT, 1L)));

    assertThat(writesOf(generation)).containsExactly(2L);
    assertThat(generation.complete()).isTrue();
    assertThat(generation.closed()).isTrue();
    assertThat(offsetsRead).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aRenameThatTheMonitorHasYetToProcessIsFollowed() throws IOException {
    append(DRAFT, "w", CREATE, write(1), CLOSE);
    append(FILE, "w", CREATE, write(2), CLOSE);
    rename();
    unprocessed = 2;

    assertThat(writesOf(read(state(2L, new HistoryStart(FILE, 1L))))).containsExactly(1L);
  }

  @Test
  void aHistoryWhoseStartRetentionHasRemovedIsIncomplete() throws IOException {
    append(FILE, "w", CREATE, write(1));
    append(FILE, "w", write(2), CLOSE);
    beginning = 1;

    FileGeneration generation = read(state(2L, new HistoryStart(FILE, 0L)));

    assertThat(writesOf(generation)).containsExactly(2L);
    assertThat(generation.complete()).isFalse();
  }

  @Test
  void aHistoryThatHasLostAWholeRankIsIncomplete() throws IOException {
    append(FILE, "rank0", CREATE, write(1));
    append(FILE, "rank1", new Open(Family.HDF5, Access.UPDATE, true, null), write(2));
    beginning = 1;

    FileGeneration generation = read(state(2L, new HistoryStart(FILE, 0L)));

    assertThat(generation.isCut()).isTrue();
    assertThat(generation.complete()).isFalse();
  }

  @Test
  void aLaterSessionIsWholeWithoutTheOnesBeforeIt() throws IOException {
    append(FILE, "first", CREATE, write(1), CLOSE);
    append(FILE, "second", new Open(Family.HDF5, Access.UPDATE, false, null), write(2));
    beginning = 1;

    assertThat(read(state(2L, new HistoryStart(FILE, 0L))).complete()).isTrue();
  }

  @Test
  void aRestoreKeepsTheDeadWritersWritesButTheFileNeedNotMatchThem() throws IOException {
    append(FILE, "w", CREATE, write(1), new Flush(0L), write(2));
    append(FILE, "run", new Restore(Instant.EPOCH, 1L));

    FileGeneration generation = read(state(2L, new HistoryStart(FILE, 0L)));

    List<Long> forSalvage = new ArrayList<>();
    new CapturedHistory(generation, true).forEachWrite(write -> forSalvage.add(write.offset()));
    assertThat(forSalvage).containsExactly(1L, 2L);
    assertThat(writesOf(generation)).containsExactly(1L);
    assertThat(generation.closed()).isFalse();
  }

  private void rename() {
    append(DRAFT, "w", new RenameTo(FILE));
    position--;
    append(FILE, "w", new RenameFrom(DRAFT, Family.HDF5));
  }

  private void append(String key, String writerId, Object... bodies) {
    Writer writer =
        Writer.newBuilder()
            .setId(writerId)
            .setNode("node")
            .setHost("node")
            .setBootId("boot")
            .setPid(1)
            .setUser("user")
            .setProgram("python")
            .setJob("job")
            .setRun("run")
            .build();
    List<Event> events = Stream.of(bodies).map(body -> new Event(++position, 0L, body)).toList();
    long before = Objects.requireNonNullElse(previous.put(key + writerId, position), -1L);
    Envelope batch = new Envelope(new Batch(writer, before, events, 0L, null));
    log.add(new TopicRecord<>(key, batch, 0, log.size(), Instant.EPOCH));
  }

  private FileGeneration read(FileState state) {
    GenerationReader.Partitions partition =
        new GenerationReader.Partitions() {
          @Override
          public GenerationReader.Offsets offsetsOf(String key) {
            return new GenerationReader.Offsets(beginning, log.size() - unprocessed, log.size());
          }

          @Override
          public Supplier<TopicRecord<Envelope>> read(String key, long start, long end) {
            Iterator<TopicRecord<Envelope>> records =
                log.subList((int) start, (int) end).iterator();
            return () -> {
              while (records.hasNext()) {
                TopicRecord<Envelope> record = records.next();
                offsetsRead.add(record.offset());
                if (record.key().equals(key)) {
                  return record;
                }
              }
              return null;
            };
          }
        };
    return new GenerationReader(partition).read(FILE, state);
  }

  private static FileState state(Long end, HistoryStart... starts) {
    FileState state = new FileState();
    state.setHistoryStarts(List.of(starts));
    state.setHistoryEnd(end);
    return state;
  }

  private static RangeWrite write(long offset) {
    return new RangeWrite(offset, 1L, 7, false);
  }

  /** The offset of each write. */
  private static List<Long> writesOf(FileGeneration generation) throws IOException {
    List<Long> offsets = new ArrayList<>();
    new CapturedHistory(generation, true)
        .forEachRawWrite(false, write -> offsets.add(write.offset()));
    return offsets;
  }
}
