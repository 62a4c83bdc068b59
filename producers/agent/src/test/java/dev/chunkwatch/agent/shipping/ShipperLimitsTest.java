package dev.chunkwatch.agent.shipping;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalWriter;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Loads that would exhaust an agent. These tests have no more heap than one has. */
class ShipperLimitsTest extends ShipperTestBase {
  private final Map<String, Integer> counts = new HashMap<>();
  private int largestRecord;

  /** Keeps only records with a loss or a run's end. */
  @Override
  void take(OutgoingRecord record) {
    if (record.body() instanceof Batch batch) {
      for (Event event : batch.getEvents()) {
        counts.merge(event.getBody().getClass().getSimpleName(), 1, Integer::sum);
      }
      if (batch.getEvents().stream()
          .anyMatch(e -> e.getBody() instanceof Drop || e.getBody() instanceof RunEnd)) {
        sent.add(record);
      }
      if (batch.getWriter().getJob().startsWith("€")) {
        largestRecord =
            Math.max(largestRecord, AvroCodec.EVENTS.encode(new Envelope(batch)).length);
      }
    }
  }

  @Test
  void noRecordComesNearKafkasLimit() throws IOException {
    JournalWriter writer = deadJournal("€".repeat(2000));
    writer.append(open(1, "/" + "p".repeat(4094)));
    String fill = "ff".repeat(4096);
    String name = "€".repeat(2730);
    for (int i = 0; i < 200; i++) {
      writer.append(
          new Entry.DatasetDescribed(
              1,
              i,
              true,
              true,
              Entry.Storage.CHUNKED,
              0,
              name,
              "",
              "",
              "",
              "1 ".repeat(3000) + "1",
              fill));
    }
    // Each of these few bytes makes an event for every handle, with the long path in it.
    IntStream.range(2, 500).forEach(handle -> writer.append(open(handle, "/a")));
    writer.append(new Entry.Renamed(Entry.Format.HDF5, true, "/a", "/" + "b".repeat(4094)));

    shipAll();

    assertThat(counts)
        .containsEntry("DatasetLayout", 200)
        .containsEntry("Touch", 998)
        .doesNotContainKey("Drop");
    assertThat(largestRecord).isBetween(100_000, 600_000);
  }

  @Test
  void anEntryThatIsTooLargeIsCounted() throws IOException {
    String text = "x".repeat(8192);
    deadJournal("job").append(new Entry.DecodeFailed(1, text, text, text, 0, 0, 0));

    shipAll();

    assertThat(drops("job")).containsOnly(new Drop(1L, "an entry was too large for the journal"));
  }

  @Test
  void targetsBeyondAWritersShareAreCountedAndLeaveRoomForOthers() throws IOException {
    JournalWriter greedy = journal("a1");
    IntStream.range(0, 2000).forEach(n -> greedy.append(open(n, "/" + "p".repeat(4000) + n)));
    JournalWriter modest = deadJournal("modest");
    IntStream.range(0, 16_384).forEach(n -> modest.append(open(n, "/" + "q".repeat(100) + n)));

    shipUntil(() -> counts.getOrDefault("WriterEnd", 0) > 16_384);

    assertThat(drops("modest")).isEmpty();
    assertThat(drops("job"))
        .last()
        .isEqualTo(new Drop(2000L + 16_384 - counts.get("Open"), "too many files were open"));
  }

  @Test
  void aBacklogOfManyBusyWritersIsShippedInBoundedRounds() throws IOException {
    for (int rank = 0; rank < 100; rank++) {
      JournalWriter writer = deadJournal("job");
      writer.append(open(1, "/" + rank));
      IntStream.range(0, 2000).forEach(n -> writer.append(new Entry.SwmrStarted(1)));
    }

    int first =
        shipper.collect().stream()
            .mapToInt(r -> r.body() instanceof Batch b ? b.getEvents().size() : 0)
            .sum();

    assertThat(first).isBetween(1, 100_000);
    restart();
    shipAll();
    assertThat(counts).containsEntry("SwmrStart", 200_000).doesNotContainKey("Drop");
  }

  @Test
  void moreJournalsThanAreFollowedAtOnceAllShipBeforeTheirRunEnds() throws IOException {
    JournalWriter run = deadJournal("a1", "CHUNKWATCH_JOB=job");
    run.append(new Entry.RunStarted(0, "", false));
    JournalWriter member = deadJournal("a1", "CHUNKWATCH_JOB=job");
    member.append(new Entry.Exited(0));
    for (int i = 0; i < 5000; i++) {
      Files.createLink(
          spool.folder().resolve("a1-" + NO_PROCESS + "-" + i + ".0.journal"), segment(member, 0));
    }

    shipUntil(() -> counts.containsKey("RunEnd"));

    assertThat(counts).containsEntry("WriterEnd", 5001).doesNotContainKey("Drop");
  }

  @Test
  void aWriterThatOutrunsTheAgentIsReportedBeforeItsBacklogIsShipped() throws IOException {
    JournalWriter writer = journal("a1");
    writer.append(open(1, "/a"));
    IntStream.range(0, 50_000).forEach(n -> writer.append(new Entry.DataWritten(1, n)));
    try (var header = new RandomAccessFile(segment(writer, 0).toFile(), "rw")) {
      header.seek(24);
      header.write(7);
    }

    shipUntil(() -> !drops("job").isEmpty());

    assertThat(drops("job")).extracting(Drop::getCount).containsExactly(7L);
    assertThat(counts.get("Drop")).as("to the job and its target").isEqualTo(2);
    assertThat(counts.get("DataWrite")).isLessThan(50_000);
  }
}
