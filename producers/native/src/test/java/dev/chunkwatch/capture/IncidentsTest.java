package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What is journalled for the programs in examples/. */
class IncidentsTest extends CaptureTestBase {
  @ParameterizedTest
  @CsvSource({
    "CURRENT, unflushed, 21626880",
    "CURRENT, flushed, 655360",
    "CURRENT, superblock-only, 21626912",
    "OLD, flushed, 655360",
    "OLD, superblock-only, 21626912",
    "HDF5_2, flushed, 655360",
    "HDF5_2, superblock-only, 21626912",
  })
  void aKilledSwmrWriterLeavesItsUnflushedBytesAndNoClose(Python python, String mode, long bytes)
      throws IOException {
    var job = python.command(example("swmr_killed.py"), out, "--mode", mode, "--pause", 0);

    assertThat(captured(job).run().status()).isEqualTo(137);

    Journal journal = onlyJournal();
    assertThat(journal.all(Entry.Opened.class))
        .containsExactly(opened(1, Entry.Format.HDF5, Entry.Access.CREATE, "events.h5"));
    assertThat(journal.all(Entry.SwmrStarted.class)).hasSize(1);
    assertThat(journal.unflushedBytes()).isEqualTo(bytes);
    assertThat(journal.all(Entry.Closed.class)).isEmpty();
    assertThat(journal.all(Entry.Exited.class)).isEmpty();
    assertThat(bytesWithMatchingDigests("events.h5")).isGreaterThan(13_000_000);
  }

  @ParameterizedTest
  @EnumSource
  void aHealthySwmrWriterFinishesItsFile(Python python) throws IOException {
    captured(python.command(example("swmr_killed.py"), out, "--healthy", "--pause", 0)).output();

    assertThat(onlyJournal().entries()).endsWith(new Entry.Closed(1, true), new Entry.Exited(0));
    assertThat(bytesWithMatchingDigests("events.h5")).isGreaterThan(21_626_880);
  }

  @ParameterizedTest
  @CsvSource({"CURRENT, true", "CURRENT, false", "OLD, true", "OLD, false"})
  void aTornReadIsBlamedOnTheChunkThatOthersHadEmptied(Python python, boolean hook)
      throws IOException {
    var job = python.command(example("zarr_race.py"), out, "--mode", "torn");

    assertThat((hook ? captured(job) : withoutHook(captured(job))).run().status()).isEqualTo(1);

    assertThat(all(Entry.DecodeFailed.class))
        .singleElement()
        .extracting("key", "codec", "length")
        .containsExactly("time/0", "blosc", 0L);
    assertThat(all(Entry.ChunkOpened.class))
        .filteredOn(opened -> opened.key().equals("time/0"))
        .hasSize(4);
    assertThat(all(Entry.ChunkWritten.class))
        .filteredOn(Entry.ChunkWritten::inPlace)
        .allMatch(chunk -> chunk.basedOn() == Entry.NO_VERSION);
    assertThat(keysWithMatchingDigests("combined.zarr"))
        .contains(".zgroup", "time/0", "temperature/.zarray", "temperature/3.0.0");
  }

  @ParameterizedTest
  @CsvSource({"CURRENT, true", "CURRENT, false", "OLD, true", "OLD, false"})
  void aLostUpdateShowsAsTwoWritesFromOneVersion(Python python, boolean hook) {
    var job = python.command(example("zarr_race.py"), out, "--mode", "lost");

    (hook ? captured(job) : withoutHook(captured(job))).output();

    assertThat(all(Entry.ChunkWritten.class))
        .filteredOn(chunk -> chunk.key().matches("temperature/\\d.*"))
        .allMatch(chunk -> chunk.basedOn() == Entry.ABSENT)
        .extracting(Entry.ChunkWritten::key)
        .containsExactlyInAnyOrder(
            "temperature/0.0.0", "temperature/0.0.0", "temperature/1.0.0", "temperature/1.0.0");
  }

  @Test
  void anOpenStormIsCountedOnASharedFolder() {
    captured(Python.CURRENT.command(example("open_storm.py"), out))
        .env("CHUNKWATCH_SHARED", out)
        .output();

    var counts = all(Entry.OpensCounted.class);
    assertThat(counts)
        .hasSizeGreaterThan(3)
        .allMatch(count -> count.mount().equals(out.toString()));
    assertThat(counts.stream().mapToLong(Entry.OpensCounted::count).sum())
        .isBetween(20_100L, 61_000L);
    assertThat(counts.get(1).busiest().lines())
        .hasSize(5)
        .allMatch(line -> line.matches("\\d+ " + path("result_\\d+.h5")));
    assertThat(all(Entry.Opened.class)).hasSize(200).allMatch(Entry.Opened::shared);
  }
}
