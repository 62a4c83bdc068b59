package dev.chunkwatch.agent.shipping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.agent.shipping.SpaceSampler.Sample;
import dev.chunkwatch.agent.spool.SpoolBell;
import dev.chunkwatch.agent.translate.EntryTranslator;
import dev.chunkwatch.agent.translate.EventBatcher;
import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.WriterIdentity;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.SpaceSample;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalWriter;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What waits for the next heartbeat, and what does not. */
class HoldingTest extends ShipperTestBase {
  private static final long SECOND = 1_000_000_000;
  private static final NodeIdentity NODE = new NodeIdentity("n", "host", "ada", "boot", 1);

  @Test
  void plainWritesAreNoNewsAndGoAheadOfWhatIs() throws IOException {
    JournalWriter writer = journal("a1");
    JournalWriter remover = journal("a1");
    writer.append(open(1, "/a"));
    shipUntil(() -> bodies("/a").size() == 1);

    // They fill the first segment.
    LongStream.range(0, 3000).forEach(n -> writer.append(new Entry.DataWritten(1, n)));
    assertThat(shipper.glance(Set.of(writer.name(), remover.name()))).isFalse();
    remover.append(new Entry.Removed(true, "/a"));
    assertThat(shipper.glance(Set.of(remover.name()))).isTrue();
    sent.addAll(shipper.collect());

    assertThat(bodies("/a")).hasSize(3002).endsWith(new DataWrite(2999L), new Remove());
  }

  @Test
  void onlyWhatLeadsUpToAWriteTakesItsTime() {
    EventBatcher batches = new EventBatcher();
    Writer writer = WriterIdentity.placeholder(new JournalName("0", 1, "1"), null, NODE);
    var translator = new EntryTranslator(writer, new JournalProgress(new MemoryBudget()), batches);
    Entry data = new Entry.DataWritten(1, 8);
    Entry write = new Entry.Wrote(1, 0, 8, 7, true, false);

    translator.translate(1, 0, open(1, "/a"));
    translator.translate(2, 1, data);
    translator.translate(3, SECOND, data);
    translator.translate(4, SECOND + 1, write);
    translator.translate(5, SECOND + 2, write);

    assertThat(((Batch) batches.records().get(0).body()).getEvents())
        .extracting(Event::getTime)
        .containsExactly(0L, 1L, SECOND + 1, SECOND + 1, SECOND + 2);
  }

  @Test
  void aDeathThatNobodyTellsOfIsNews() throws Exception {
    journal("a1").append(open(1, "/a"));
    shipUntil(() -> bodies("/a").size() == 1);

    processes.get(0).destroyForcibly().waitFor();

    await().until(() -> shipper.glance(Set.of()));
    assertThat(shipper.hasUnsentEnds()).isTrue();
  }

  @Test
  void aRunEndsInTwoRoundsWithNoPause() throws Exception {
    JournalWriter run = journal("a1");
    JournalWriter writer = journal("a1");
    run.append(new Entry.RunStarted(0, "", false));
    writer.append(open(1, "/a"));
    shipUntil(() -> bodies("/a").size() == 1);
    writer.append(new Entry.Exited(0));
    processes.get(1).destroyForcibly().waitFor();
    run.append(new Entry.RunEnded(0));

    for (int round = 0; round < 2; round++) {
      sent.addAll(shipper.collect());
      shipper.acknowledge();
      assertThat(shipper.nextRoundAt()).isLessThan(System.nanoTime());
    }

    assertThat(bodies(Key.job("job"))).hasAtLeastOneElementOfType(WriterEnd.class);
    assertThat(spool.folder()).isEmptyDirectory();
  }

  @Test
  void aJournalThatRingsIsLookedAtAgainAfterItsQuietInterval() throws Exception {
    JournalWriter writer = journal("a1");
    try (SpoolBell bell = SpoolBell.listen(spool).orElseThrow()) {
      await()
          .pollDelay(Duration.ofMillis(10))
          .until(
              () -> {
                writer.append(open(1, "/a"));
                return bell.await(SECOND).contains(writer.name());
              });

      assertThat(bell.await(60 * SECOND)).containsExactly(writer.name());
    }
  }

  @Test
  void aBellWhoseSpoolIsDeletedSaysThatItHearsNoMore() throws Exception {
    try (SpoolBell bell = SpoolBell.listen(spool).orElseThrow()) {
      Files.delete(spool.folder());
      bell.await(60 * SECOND);

      assertThatThrownBy(() -> bell.await(0)).isInstanceOf(ClosedWatchServiceException.class);
    }
  }

  @Test
  void samplesOfSpaceWaitForAChangeOrHalfAMinute() throws IOException {
    journal("a1");
    shipper.collect();
    HeldSpaceSamples held = new HeldSpaceSamples();

    assertThat(sample(held, 1, 10_000)).isEmpty();
    assertThat(sample(held, 2, 9_950)).isEmpty();
    assertThat(sample(held, 3, 9_800)).containsExactly(1L, 2L, 3L);
    assertThat(sample(held, 4, 9_790)).isEmpty();
    assertThat(sample(held, 34, 9_790)).containsExactly(4L, 34L);
  }

  /** Returns the seconds of the samples that are sent. */
  private List<Long> sample(HeldSpaceSamples held, long second, long free) {
    SpaceSample space = new SpaceSample("/s", "xfs", true, free, 20_000L, null, null, null);
    held.addAll(List.of(new Sample(shipper.followers().iterator().next(), second * SECOND, space)));
    EventBatcher batches = new EventBatcher();
    held.sendDue(batches);
    return batches.records().stream()
        .flatMap(record -> ((Batch) record.body()).getEvents().stream())
        .map(Event::getTime)
        .map(time -> time / SECOND)
        .toList();
  }
}
