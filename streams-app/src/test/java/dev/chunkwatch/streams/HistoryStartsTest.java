package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.HistoryStart;
import dev.chunkwatch.schemas.Key;
import org.junit.jupiter.api.Test;

class HistoryStartsTest {
  private static final Key DRAFT = Key.target(null, "/scratch/draft.h5");

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor writer = world.process("mc", "node1");

  @Test
  void theRangeIsThatOfThePresentGenerationAndALaterVerdictKeepsIt() {
    writer.does(FILE, createFile(), bytes(0, 96), new Close(true));
    HistoryStart start = nextRecord(FILE);
    writer.does(FILE, createFile(), bytes(0, 96));
    assertThat(file().getHistoryEnd()).isNull();

    long close = world.nextOffset();
    writer.does(FILE, new Close(true));
    world.pass(60);

    assertThat(file().getVerdict()).isNotNull();
    assertThat(file().getHistoryStarts()).containsExactly(start);
    assertThat(file().getHistoryEnd()).isEqualTo(close + 1);
  }

  @Test
  void appendingKeepsTheStartAndMovesTheEndAtOnce() {
    world.verdict = null;
    HistoryStart start = nextRecord(FILE);
    writer.does(FILE, update(Family.HDF5), bytes(0, 96), new Close(true));
    long last = world.nextOffset();
    writer.does(FILE, update(Family.HDF5), bytes(96, 96), new Close(true));

    assertThat(file().getHistoryStarts()).containsExactly(start);
    assertThat(file().getHistoryEnd()).isEqualTo(last + 1);
  }

  @Test
  void aRenamedFileKeepsItsStartUnderTheOldNameWhenThatIsUsedAgain() {
    HistoryStart written = nextRecord(DRAFT);
    writer.does(DRAFT, createFile(), bytes(0, 96), new Close(true));
    HistoryStart renamed = nextRecord(FILE);
    writer.renames(DRAFT, FILE);
    writer.does(DRAFT, createFile(), bytes(0, 96));

    assertThat(file().getHistoryStarts()).containsExactly(renamed, written);
  }

  @Test
  void afterARepeatedBatchNoRangeIsNamed() {
    Batch batch = writer.batch(FILE, createFile(), bytes(0, 96), new Close(true));
    world.append(FILE, batch);
    world.append(FILE, batch);

    assertNoRange();
  }

  @Test
  void aCreateThatWaitedForALostBatchStartsNoRangeAfterItself() {
    writer.does(FILE, createFile(), new Close(true));
    writer.batch(FILE, update(Family.HDF5), new Close(true));
    writer.does(FILE, createFile(), bytes(0, 96), new Close(true));
    assertNoRange();

    world.pass(20);
    assertNoRange();
  }

  @Test
  void aDropAfterTheLastCloseWithdrawsTheRange() {
    writer.does(FILE, createFile(), bytes(0, 96), new Close(true));
    writer.does(FILE, new Drop(3L, "the journal was full"));

    assertNoRange();
  }

  private HistoryStart nextRecord(Key key) {
    return new HistoryStart(key.toString(), world.nextOffset());
  }

  private FileState file() {
    return world.files.get(FILE);
  }

  private void assertNoRange() {
    assertThat(file().getHistoryStarts()).isEmpty();
    assertThat(file().getHistoryEnd()).isNull();
  }
}
