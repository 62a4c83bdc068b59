package dev.chunkwatch.agent.shipping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.agent.liveness.ChildExitReports;
import dev.chunkwatch.agent.spool.SpoolSource;
import dev.chunkwatch.agent.translate.EventBatcher;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.WriterIdentity;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.GuardProtection;
import dev.chunkwatch.avro.NetcdfOpen;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.Entry.Format;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalWriter;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShipperTest extends ShipperTestBase {
  @Test
  void aDeathIsReportedToEachOpenTargetWithTheStatusFromItsParent() throws Exception {
    JournalWriter run = journal("a1");
    JournalWriter writer = journal("a1");
    run.append(new Entry.RunStarted(0, "", false));
    List.of(open(1, "/a"), open(2, "/b"), new Entry.Closed(2, true)).forEach(writer::append);
    shipUntil(() -> !bodies("/b").isEmpty());

    processes.get(1).destroyForcibly().waitFor();
    run.append(new Entry.ChildEnded(writer.name().pid(), 9));
    run.append(new Entry.RunEnded(9));
    shipUntil(shipper::isIdle);

    assertThat(bodies("/a")).last().extracting("signal", "exitStatus").containsExactly(9, null);
    assertThat(bodies("/b")).last().isEqualTo(new Close(true));
    assertThat(bodies(Key.job("job"))).last().isEqualTo(new RunEnd(137));
    assertThat(sent).last().extracting("body.writers").isEqualTo(0);
    assertThat(spool.folder()).isEmptyDirectory();
  }

  @Test
  void anEndThatNobodySawIsUnknownEvenIfThePidLivesOn() throws IOException {
    Entry.Started me = JournalWriter.describe(ProcessHandle.current().pid(), "old", Map.of());
    Entry.Started earlier =
        new Entry.Started(
            me.pid(), me.startTicks() - 1, 0, me.pidNamespace(), me.host(), me.bootId(), "old", "");
    new JournalWriter(spool, "0", earlier).append(open(1, "/a"));

    shipUntil(() -> bodies("/a").size() == 2);

    assertThat(bodies("/a")).last().isEqualTo(new WriterEnd(null, null, null, false));
  }

  @Test
  void aWriterIsGoneThoughItsPidIsReallyInUseAgain() throws Exception {
    // Start times count in hundredths of a second, so one must pass between the two processes.
    String script =
        "sleep 600 & echo $!; read go; kill $!; wait; sleep 0.02;"
            + " echo $(($! - 1)) > /proc/sys/kernel/ns_last_pid; sleep 600 & echo $!; read go";
    Process namespace =
        new ProcessBuilder("unshare", "-rpf", "--kill-child", "sh", "-c", script).start();
    processes.add(namespace);
    String pid = namespace.inputReader().readLine();
    assumeTrue(pid != null, "pid namespaces are not allowed here");
    long outside =
        namespace.children().flatMap(ProcessHandle::children).findFirst().orElseThrow().pid();
    Entry.Started seen = JournalWriter.describe(outside, "app", Map.of());
    long inode = (Long) Files.getAttribute(Path.of("/proc/" + outside + "/ns/pid"), "unix:ino");
    var started =
        new Entry.Started(
            Integer.parseInt(pid), seen.startTicks(), 0, inode, "h", seen.bootId(), "app", "");
    new JournalWriter(spool, "0", started).append(open(1, "/a"));
    shipUntil(() -> !bodies("/a").isEmpty());
    assertThat(shipper.hasUnsentEnds()).isFalse();

    namespace.outputWriter().append("\n").flush();
    assumeTrue(pid.equals(namespace.inputReader().readLine()), "the next pid cannot be chosen");
    restart();
    shipAll();

    assertThat(bodies("/a")).last().isEqualTo(new WriterEnd(null, null, null, false));
  }

  @Test
  void aPidsNextProcessDoesNotLendItsEndToTheLast() throws IOException {
    JournalWriter parent = journal("a1");
    deadJournal("first").append(new Entry.Exited(0));
    NodeIdentity node = NodeIdentity.of(spool);
    new JournalWriter(
        spool,
        "a1",
        new Entry.Started(
            NO_PROCESS,
            2,
            0,
            node.pidNamespace(),
            "h",
            node.bootId(),
            "app",
            "CHUNKWATCH_JOB=next"));
    parent.append(new Entry.ChildEnded(NO_PROCESS, 9));

    shipUntil(() -> bodies(Key.job("first")).size() == 2 && bodies(Key.job("next")).size() == 2);

    assertThat(bodies(Key.job("first"))).endsWith(new WriterEnd(0, null, null, false));
    assertThat(bodies(Key.job("next"))).endsWith(new WriterEnd(null, 9, null, false));
  }

  @Test
  void nothingIsFreedBeforeItIsAcknowledgedAndALaterAgentGoesOn() throws Exception {
    JournalWriter writer = journal("a1");
    writer.append(open(1, "/a"));
    LongStream.range(0, 5000).forEach(n -> writer.append(new Entry.DataWritten(1, n)));
    shipper.collect();
    shipper.collect();
    assertThat(spool.journals()).containsEntry(writer.name(), 0);

    restart();
    shipUntil(() -> bodies("/a").size() == 5001);
    assertThat(spool.journals()).containsEntry(writer.name(), 1);
    long last =
        batches(target("/a"))
            .flatMap(batch -> batch.getEvents().stream())
            .mapToLong(Event::getPosition)
            .max()
            .orElseThrow();

    restart();
    sent.clear();
    writer.append(new Entry.Closed(1, true));
    shipUntil(() -> bodies("/a").contains(new Close(true)));
    assertThat(batches(target("/a")).findFirst().orElseThrow().getPrevious())
        .isPositive()
        .isLessThanOrEqualTo(last);
  }

  @Test
  void aFileThatItsWriterRenamesKeepsItsProtectionAndItsLibrary() throws IOException {
    List.of(
            open(1, "/a"),
            new Entry.NetcdfOpened(1),
            new Entry.Protected(1, Entry.Protection.ROLLBACK),
            new Entry.Renamed(Format.HDF5, true, "/a", "/b"))
        .forEach(journal("a1")::append);

    shipUntil(() -> bodies("/b").size() == 4);

    assertThat(bodies("/b")).endsWith(new NetcdfOpen(), new GuardProtection(Protection.ROLLBACK));
  }

  @Test
  void aBacklogKeepsTheOrderOfWritersAroundARename() throws IOException {
    List<JournalWriter> writers = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      writers.add(journal("a1"));
    }
    for (int round = 0; round < 10; round++) {
      JournalWriter writer = writers.get(round % 5);
      writer.append(open(1, "/a"));
      LongStream.range(0, 3000).forEach(n -> writer.append(new Entry.DataWritten(1, n)));
      writer.append(new Entry.Closed(1, true));
      writers.get((round + 2) % 5).append(new Entry.Renamed(Format.HDF5, true, "/a", "/b"));
    }

    shipUntil(() -> bodies("/b").size() == 10);

    List<Object> all = bodies("/a");
    for (int round = 0; round < 10; round++) {
      assertThat(all.get(round * 3003)).isInstanceOf(Open.class);
      assertThat(all.get(round * 3003 + 3002)).isInstanceOf(RenameTo.class);
    }
  }

  @Test
  void aBurstDuringARoundDoesNotStallTheNext() throws IOException {
    JournalWriter writer = journal("a1");
    writer.append(open(1, "/a"));
    long roundBegan = System.nanoTime();
    LongStream.range(0, 6000).forEach(n -> writer.append(new Entry.DataWritten(1, n)));
    SpoolSource source = new SpoolSource(spool, NodeIdentity.of(spool));
    MemoryBudget memory = new MemoryBudget();
    JournalFollower follower =
        new JournalFollower(
            source,
            source.admit(Set.of(), Set.of(), memory).get(0),
            new ChildExitReports(),
            memory);
    follower.read(roundBegan);
    follower.translateUntil(follower.horizon(), new EventBatcher());

    follower.read(System.nanoTime());

    assertThat(follower.horizon()).isGreaterThanOrEqualTo(follower.nextTime());
    follower.close();
  }

  @Test
  void writersThatTakeTurnsStillMakeFewBatches() throws IOException {
    List<JournalWriter> writers = List.of(journal("a1"), journal("a1"));
    writers.forEach(writer -> writer.append(open(1, "/a")));
    IntStream.range(0, 1000).forEach(n -> writers.get(n % 2).append(new Entry.DataWritten(1, n)));

    shipUntil(() -> bodies("/a").size() == 1002);

    assertThat(batches(target("/a"))).hasSize(3);
  }

  @Test
  void aJournalThatMakesNoSenseIsALossOfItsRun() throws IOException {
    JournalWriter run = journal("a1");
    run.append(new Entry.RunStarted(0, "", false));
    run.append(open(1, "relative"));
    Files.writeString(spool.folder().resolve("a1-999999999-1.0.journal"), "");
    Files.writeString(spool.folder().resolve("a1-999999999-2.0.journal"), "foreign".repeat(100));

    shipUntil(() -> bodies(Key.job("job")).stream().filter(Drop.class::isInstance).count() == 3);

    assertThat(bodies(Key.job("job")))
        .contains(
            new Drop(1L, "the spool had no room for a journal"),
            new Drop(1L, "a journal was unreadable"));
  }

  @ParameterizedTest
  @CsvSource({
    "SLURM_JOB_ID=71 SLURM_ARRAY_JOB_ID=70 SLURM_ARRAY_TASK_ID=1 SLURM_PROCID=0 SLURM_RESTART_COUNT=2, 70, 1, 0, 3",
    "CHUNKWATCH_JOB=mc SLURM_JOB_ID=71 SLURM_PROCID=1 OMPI_COMM_WORLD_RANK=5, mc, , 5, 1",
    "PBS_JOBID=12[3].head PBS_ARRAY_INDEX=3 PALS_RANKID=2, 12.head, 3, 2, 1",
    "LSB_JOBID=9 LSB_JOBINDEX=0 PMI_RANK=x, 9, , , 1",
    "LSB_JOBID=9 LSB_JOBINDEX=4 PMIX_RANK=7, 9, 4, 7, 1"
  })
  void jobTaskAndRankComeFromTheScheduler(
      String variables, String job, String task, Integer rank, int attempt) throws IOException {
    var started =
        new Entry.Started(1, 0, 0, 0, "node1", "boot", "app", variables.replace(' ', '\n'));

    Writer writer =
        WriterIdentity.of(new JournalName("0", 1, "1"), started, 0, NodeIdentity.of(spool));

    assertThat(writer)
        .extracting("job", "task", "rank", "attempt")
        .containsExactly(job, task, rank, attempt);
  }
}
