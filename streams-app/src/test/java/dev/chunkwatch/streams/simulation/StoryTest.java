package dev.chunkwatch.streams.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.replay.Replayer;
import dev.chunkwatch.streams.replay.source.NoHistoryException;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.AlertComparison.Difference;
import dev.chunkwatch.streams.replay.story.Story;
import dev.chunkwatch.streams.replay.story.TargetStory;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import dev.chunkwatch.streams.replay.story.WriterLane;
import dev.chunkwatch.streams.simulation.Script.Actor;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.specific.SpecificDatumWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a replay tells of simulated jobs, whose truth is known. */
class StoryTest {
  private final Simulation world = Simulation.ofEngines(5, 3, Rules.ALL);

  @TempDir private Path folder;

  @Test
  void aKillIsToldAtItsTrueTimeWhateverTheNodesClockSays() {
    Script script = world.script("killed");
    Key file = script.target("events.h5");
    Actor writer = script.start(script.ownNode());
    writer.creates(file);
    writer.does(file, new SwmrStart(), new Flush(0L));
    script.pause(10_000);
    writer.writes(file);
    writer.writes(file);
    FileFaults.unclosed(script, file);
    writer.isKilled();

    Story story = replay(play());

    WriterLane lane = story.lanes().shown().get(0);
    assertThat(story.lanes().total()).isEqualTo(1);
    assertThat(lane.fate()).isEqualTo(WriterLane.Fate.KILLED);
    assertThat(lane.end())
        .isCloseTo(SimulatedTime.instant(script.time()), within(1, ChronoUnit.SECONDS));
    assertThat(lane.writing()).hasSize(2);
    TargetStory target = story.targets().shown().get(0);
    assertThat(target.bytesWritten()).isEqualTo(1200);
    assertThat(target.unflushed())
        .extracting(TargetStory.Point::bytes)
        .containsExactly(0L, 1000L, 0L, 1000L, 2000L, 2000L);
    assertThat(target.losses().shown()).extracting(TargetStory.Loss::bytes).containsExactly(2000L);
    assertThat(target.losses().shown()).noneMatch(TargetStory.Loss::feared);
    assertThat(target.verdict().getOutcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(
            String.join("\n", story.timeline().shown().stream().map(TimelineEntry::text).toList()))
        .containsSubsequence(
            "began a run", "created events.h5", "flushed", "SIGKILL", "2.0 KiB was never flushed");
  }

  @Test
  void aFileThatIsEmptiedIsNoLongerToldAsIntact() {
    Script script = world.script("emptied");
    Key file = script.target("out.h5");
    Actor writer = script.start(script.ownNode());
    writer.creates(file);
    writer.closes(file);
    script.watched(20);
    // From here on no request gets its answer.
    script.disk(file, verdict -> verdict.setRequest("another"));
    writer.does(file, new Truncate());
    writer.exits(0);

    Story story = replay(play());

    assertThat(
            String.join("\n", story.timeline().shown().stream().map(TimelineEntry::text).toList()))
        .containsSubsequence("found out.h5 intact", "emptied out.h5");
    assertThat(story.targets().shown().get(0).verdict()).isNull();
  }

  @Test
  void aHugeJobMakesASmallStoryThatKeepsWhatStandsOut() {
    Script script = world.script("huge");
    Key file = script.target("field.h5");
    SimulatedNode node = script.ownNode();
    Actor missing = null;
    for (int rank = 0; rank < 400; rank++) {
      int number = rank;
      missing = script.start(node, w -> w.setRank(number));
      missing.opens(file, Family.HDF5, Access.CREATE, true);
      missing.does(file, rank < 399 ? new CallEnter("H5Fclose", true) : new SwmrStart());
    }
    for (int flush = 0; flush < 2000; flush++) {
      missing.does(file, new DataWrite(flush == 777 ? 999L : 10L), new Flush(0L));
    }

    Story story = replay(play());

    assertThat(story.lanes().shown()).hasSize(256);
    assertThat(story.lanes().total()).isEqualTo(400);
    assertThat(story.lanes().shown())
        .filteredOn(lane -> lane.stuck() == null)
        .extracting(lane -> lane.writer().getRank())
        .containsExactly(399);
    TargetStory target = story.targets().shown().get(0);
    assertThat(target.unflushed()).hasSizeLessThan(600).anyMatch(point -> point.bytes() == 999);
    assertThat(target.flushes().shown()).hasSizeBetween(100, 200);
    assertThat(target.flushes().total()).isEqualTo(2000);
    assertThat(story.timeline().shown()).hasSizeLessThan(400);
  }

  @Test
  void untilStopsTheAlertsAndSinceLeavesOutWhatIsOlder() {
    ReplaySelection job = play(Scenario.KILLED_AND_REQUEUED);
    Alert mended = replay(job).alerts().get(0);

    Story before = replay(job.between(null, mended.getFiredAt()));
    Story after = replay(job.between(mended.getFiredAt().plusMillis(1), null));

    assertThat(before.alerts()).extracting(Alert::getState).containsExactly(AlertState.FIRING);
    assertThat(after.alerts()).containsExactly(mended);
    assertThat(after.lanes().shown())
        .extracting(WriterLane::fate)
        .containsExactly(WriterLane.Fate.FINISHED);
    assertThat(replay(job.between(mended.getUpdatedAt().plusMillis(1), null)).alerts()).isEmpty();
  }

  @Test
  void aShorterTimeoutWouldHaveToldOfTheNodeAndItsFileSooner() {
    Story story = replay(play(Scenario.NODE_DIES).with(Map.of("agent-lost.after", "10s")));

    assertThat(story.comparison().differences())
        .allMatch(d -> d.tried().first().plusSeconds(18).isBefore(d.recorded().first()))
        .extracting(Difference::kind)
        .containsExactlyInAnyOrder("agent-lost", "missing-close");
    assertThat(story.alerts()).anyMatch(alert -> alert.getVerdict() == Outcome.INCOMPLETE);
    assertThat(story.lanes().shown())
        .extracting(WriterLane::fate)
        .containsExactly(WriterLane.Fate.SILENT);
    assertThat(story.targets().shown().get(0).losses().shown())
        .singleElement()
        .matches(TargetStory.Loss::feared)
        .matches(loss -> loss.why().endsWith("was unflushed when last heard of."));
  }

  @Test
  void aLongerTimeoutRunsOutOnTimeThoughTheLogRestsThen() {
    Simulation calm =
        LongStream.range(0, 100)
            .mapToObj(seed -> Simulation.ofEngines(seed, 3, Rules.ALL))
            .filter(one -> one.outages.after(0, 300_000, true) == 300_000)
            .findFirst()
            .orElseThrow();
    calm.play(List.of(Scenario.NODE_DIES)).timeline.runUntil(300_000);
    ReplaySelection job =
        ReplaySelection.job(calm.scripts.get(0).name).with(Map.of("agent-lost.after", "130s"));

    assertThat(Replayer.of(calm.broker, job).comparison().differences())
        .hasSize(2)
        .allSatisfy(
            d ->
                assertThat(d.tried().first())
                    .isCloseTo(
                        d.recorded().first().plusSeconds(100), within(2, ChronoUnit.SECONDS)));
  }

  @ParameterizedTest
  @CsvSource({
    "NODE_CUT_OFF, agent-lost.after, 5m, 2",
    "DEADLINE, deadline-near.within, 10s, 1",
    "CLOSE_HANG, close-hang.after, 5m, 1",
    "STORM_OF_TWO_JOBS, open-storm.per-second, 9000, 1"
  })
  void aLaxerSettingWouldHaveMissedTheFault(Scenario scenario, String key, String value, int gone) {
    play(scenario);
    ReplaySelection job = ReplaySelection.job(world.broker.alerts.get(0).getJob());

    assertThat(replay(job.with(Map.of(key, value))).comparison().differences())
        .hasSize(gone)
        .allMatch(difference -> difference.tried() == null);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1h"})
  void aCheckAtAnotherTimeGetsTheRecordedVerdict(String after) {
    Story story = replay(play(Scenario.BIT_ROT).with(Map.of("revalidate.after", after)));

    assertThat(story.alerts()).extracting(Alert::getKind).containsOnlyOnce("content-mismatch");
  }

  @Test
  void anExportTellsTheSameStoryAndNoPartOfOneTellsAny() throws IOException {
    ReplaySelection job = play(Scenario.KILLED_SWMR);
    Path file = folder.resolve("history.avro");
    Replayer.export(world.broker, job, file);
    assertThat(Files.getPosixFilePermissions(file))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    byte[] whole = Files.readAllBytes(file);

    assertThat(Replayer.of(file, job)).isEqualTo(replay(job));
    assertThatThrownBy(() -> Replayer.of(file, ReplaySelection.job("other")))
        .hasMessageContaining("and nothing of job other");

    byte[] flipped = whole.clone();
    flipped[whole.length - 100] ^= 1;
    // The header ends with the marker that ends each block, so this cut leaves a valid container.
    String text = new String(whole, StandardCharsets.ISO_8859_1);
    int header = text.indexOf(text.substring(whole.length - 16)) + 16;
    for (byte[] bad :
        List.of(
            flipped,
            Arrays.copyOf(whole, whole.length - 1),
            Arrays.copyOf(whole, header),
            Arrays.copyOf(whole, 100))) {
      assertRefused(Files.write(file, bad), job, "is cut short or damaged");
    }
  }

  @Test
  void aQuestionWiderThanTheExportIsToldSo() throws IOException {
    ReplaySelection job = play(Scenario.KILLED_SWMR);
    ReplaySelection one = ReplaySelection.path(replay(job).alerts().get(0).getPath());
    Path file = folder.resolve("history.avro");
    Replayer.export(world.broker, one, file);

    assertThat(Replayer.of(file, one).notes()).isEmpty();
    assertThat(Replayer.of(file, job).notes())
        .singleElement()
        .asString()
        .contains("may be partial");
  }

  @Test
  void aForeignFileIsRefused() throws IOException {
    ReplaySelection job = ReplaySelection.job("any");
    Path file = folder.resolve("other");
    assertRefused(Files.writeString(file, "\211HDF\r\n"), job, "is not a history");
    try (var avro = new DataFileWriter<>(new SpecificDatumWriter<>(Alert.class))) {
      avro.create(Alert.getClassSchema(), file.toFile());
    }
    assertRefused(file, job, "is not a history");
    try (var avro = new DataFileWriter<>(new SpecificDatumWriter<>(Alert.class))) {
      avro.setMeta("chunkwatch.history.version", "2").create(Alert.getClassSchema(), file.toFile());
    }
    assertRefused(file, job, "upgrade Chunkwatch");
  }

  @Test
  void anExportThatFailsLeavesNothing() throws IOException {
    ReplaySelection job = play(Scenario.SWMR);
    Path taken = Files.createDirectories(folder.resolve("taken").resolve("inside")).getParent();

    assertThatThrownBy(() -> Replayer.export(world.broker, job, taken))
        .isInstanceOf(IOException.class);

    assertThat(folder.toFile().list()).containsExactly("taken");
  }

  private ReplaySelection play(Scenario... scenarios) {
    return ReplaySelection.job(world.play(List.of(scenarios)).scripts.get(0).name);
  }

  private Story replay(ReplaySelection selection) {
    return Replayer.of(world.broker, selection);
  }

  private static void assertRefused(Path file, ReplaySelection selection, String why) {
    assertThatThrownBy(() -> Replayer.of(file, selection))
        .isInstanceOf(NoHistoryException.class)
        .hasMessageContaining(why);
  }
}
