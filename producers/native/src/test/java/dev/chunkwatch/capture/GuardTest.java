package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Obstacle.DRIVER;
import static dev.chunkwatch.journal.Entry.Obstacle.FAILED;
import static dev.chunkwatch.journal.Entry.Obstacle.HIDDEN;
import static dev.chunkwatch.journal.Entry.Obstacle.NESTED;
import static dev.chunkwatch.journal.Entry.Obstacle.NO_ROOM;
import static dev.chunkwatch.journal.Entry.Obstacle.PARALLEL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When the guard flushes, where it does not, and what kills leave of the files. */
class GuardTest extends CaptureTestBase {
  private static final String INTERVAL = "CHUNKWATCH_GUARD_MILLIS";
  private static final Integer CASES = Integer.getInteger("chunkwatch.cases");
  private static final List<String> GUARDED_KINDS =
      List.of(
          "swmr",
          "swmr-gzip",
          "swmr-updated",
          "plain",
          "plain-latest",
          "many-datasets",
          "deleting",
          "shrinking",
          "netcdf");
  private static final List<String> OTHER_KINDS =
      List.of(
          "swmr-flushing",
          "gaining-gzip",
          "deleting-gaining-gzip",
          "shrinking-gaining-gzip",
          "gzip",
          "gzip-flushing",
          "plain-flushing",
          "plain-updated",
          "strings",
          "netcdf-zlib");

  private static Path killer() {
    return compiled(Project.program("gcc"), source("killer.c"), "-shared", "-fPIC");
  }

  private Command underKiller(Command command) {
    return captured(command)
        .env("LD_PRELOAD", LIBEXEC.resolve("libchunkwatch.so") + " " + killer());
  }

  private Command writer(String name, long intervalMillis) {
    Path program = compiled(Project.program("h5cc"), source("guard.c"), "-shlib", "-ldl");
    return underKiller(Command.of(program, name)).env(INTERVAL, intervalMillis);
  }

  private Command python(Python python, Object... arguments) {
    return captured(python.command(source("guard.py")).with(arguments)).env(INTERVAL, 1);
  }

  /** The numbers, from 1, of the writes that a flush followed. */
  private List<Integer> flushedWrites() {
    List<Integer> flushed = new ArrayList<>();
    int writes = 0;
    for (Entry entry : only(Entry.DataWritten.class, Entry.Flushed.class)) {
      if (entry instanceof Entry.DataWritten) {
        writes++;
      } else if (writes > 0) {
        flushed.add(writes);
      }
    }
    return flushed;
  }

  private List<Entry.Obstacle> obstacles() {
    return all(Entry.GuardSkipped.class).stream().map(Entry.GuardSkipped::obstacle).toList();
  }

  /** Flushes of data and skips, such as "a.h5 flushed" and "b.h5 FILTERED". */
  private List<String> story() {
    Map<Integer, Path> names = new HashMap<>();
    Set<Integer> written = new HashSet<>();
    List<String> story = new ArrayList<>();
    for (Entry entry : onlyJournal().entries()) {
      if (entry instanceof Entry.Opened e) {
        names.put(e.handle(), Path.of(e.path()).getFileName());
      } else if (entry instanceof Entry.DataWritten e) {
        written.add(e.handle());
      } else if (entry instanceof Entry.Flushed e && written.remove(e.handle())) {
        story.add(names.get(e.handle()) + " flushed");
      } else if (entry instanceof Entry.GuardSkipped e) {
        story.add(names.get(e.handle()) + " " + e.obstacle());
      }
    }
    return story;
  }

  @Test
  void itFlushesAfterTheFirstWriteAndThenAtItsInterval() {
    writer("steady", 30_000).output();

    assertThat(flushedWrites()).containsExactly(1, 31, 61);
    assertThat(obstacles()).isEmpty();
  }

  @Test
  void itIsOffUnlessAskedFor() {
    writer("steady", 30_000).env(INTERVAL, "").output();

    assertThat(flushedWrites()).isEmpty();
  }

  @Test
  void itFlushesMoreOftenNearTheDeadline() {
    Command writer = writer("steady", 30_000);

    writer.env("CHUNKWATCH_DEADLINE_MILLIS", System.currentTimeMillis() + 40_000).output();

    assertThat(flushedWrites()).hasSizeGreaterThanOrEqualTo(7);
  }

  @ParameterizedTest
  @ValueSource(strings = {"in_callback", "in_signal_handler"})
  void itWaitsUntilTheJobIsBackInItsOwnCode(String name) {
    writer(name, 100).output();

    assertThat(flushedWrites()).containsExactly(11);
    assertThat(obstacles()).containsExactly(NESTED);
  }

  @Test
  void aForkedChildDoesNotFlushItsParentsFile() {
    writer("in_forked_child", 100).output();

    assertThat(all(Entry.DataWritten.class)).hasSize(2);
    assertThat(flushedWrites()).isEmpty();
  }

  @Test
  void aFailedFlushIsReportedAndLeavesNoErrorForTheJob() {
    assertThat(writer("failing_flush", 100).run()).isEqualTo(new Command.Result(0, "", ""));

    assertThat(flushedWrites()).isEmpty();
    assertThat(obstacles()).containsExactly(FAILED);
    assertThat(all(Entry.WriteFailed.class)).extracting("error").contains("EIO");
  }

  @Test
  void aFlushThatMightNotFitWaitsForRoom() {
    writer("short_of_room", 100).output();

    assertThat(flushedWrites()).containsExactly(2);
    assertThat(obstacles()).containsExactly(NO_ROOM);
  }

  @Test
  void theJobsOwnErrorsAreAsTheyWouldBe() {
    Command.Result alone = writer("failing_calls", 100).env("LD_PRELOAD", killer()).run();

    assertThat(writer("failing_calls", 100).run()).isEqualTo(alone);
    assertThat(alone.out()).contains("H5Ldelete", "H5Dset_extent").endsWith("3 complaints, 0\n");
    assertThat(flushedWrites()).containsExactly(1, 2);
  }

  @Test
  void anotherDriverIsLeftAlone() {
    writer("in_memory", 100).output();

    assertThat(flushedWrites()).isEmpty();
    assertThat(obstacles()).containsExactly(DRIVER);
  }

  @Test
  void aStaticLibraryIsSaidToBeUnguarded() {
    Path program = compiled(Project.program("h5cc"), source("rows.c"), "-noshlib");

    captured(Command.of(program, "plain", "close")).env(INTERVAL, 1).output();

    assertThat(obstacles()).containsExactly(HIDDEN);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-shlib", "-noshlib"})
  void anMpiJobDoesNotDeadlock(String build) {
    captured(MpiTest.openMpi(build, source("uneven_ranks.c"), 2)).env(INTERVAL, 1).output();

    assertThat(obstacles()).containsOnly(PARALLEL);
  }

  @ParameterizedTest
  @EnumSource
  void whatIsNotKnownToBeSafeIsLeftAloneWithItsReason(Python python) {
    python(python, "obstacles").output();

    assertThat(story())
        .containsExactly(
            "filtered.h5 FILTERED",
            "allocated.h5 FILTERED",
            "strings.h5 VARIABLE_LENGTH",
            "copied.h5 COPIED",
            "updated.h5 UPDATED",
            "flushed.h5 flushed",
            "flushed.h5 SELF_FLUSHED",
            "virtual.h5 VIRTUAL",
            "swmr-strings.h5 VARIABLE_LENGTH");
  }

  @Test
  void swmrModeLiftsWhatStoodInTheWayBefore() {
    python(Python.CURRENT, "swmr_after_obstacles").output();

    assertThat(story())
        .containsExactly("swmr.h5 VARIABLE_LENGTH", "swmr.h5 flushed", "swmr.h5 flushed");
  }

  @Test
  void aJobThatAlwaysExtendsAheadIsStillFlushed() {
    python(Python.CURRENT, "extending_ahead").output();

    assertThat(flushedWrites()).containsExactly(1, 4, 7, 10);
  }

  @Test
  void netcdfWithoutASafeMomentIsSaidToBeUnguarded() {
    python(Python.CURRENT, "netcdf").output();

    assertThat(story())
        .filteredOn(line -> !line.endsWith("flushed"))
        .containsExactly("uneven.nc UNEVEN_RECORDS", "classic.nc NETCDF3");
  }

  @Test
  void twoCopiesOfTheLibraryAreKeptApart() {
    Path other = compiled(Project.program("h5cc"), source("rows.c"), "-shlib", "-shared", "-fPIC");

    python(Python.CURRENT, "two_libraries", other).output();

    assertThat(story())
        .startsWith("rows.h5 flushed")
        .contains("rows.h5 SELF_FLUSHED")
        .endsWith("gzip.h5 FILTERED", "plain.h5 flushed");
  }

  /**
   * A sample, unless {@code -Dchunkwatch.cases} gives the number of kills for each kind of file.
   */
  @ParameterizedTest
  @EnumSource
  void aGuardedJobNeverLeavesLessOrMoreWrongThanItsUnguardedTwin(Python python) {
    boolean current = python == Python.CURRENT;
    List<String> kinds = new ArrayList<>(GUARDED_KINDS);
    kinds.addAll(current || CASES != null ? OTHER_KINDS : List.of());
    kinds.removeIf(kind -> kind.startsWith("netcdf") && !current);

    List<Map<String, String>> found = kills(python, "guard", CASES == null ? 2 : CASES, kinds);

    assertThat(found).extracting(kind -> kind.get("kind")).isEqualTo(kinds);
    for (Map<String, String> kind : found) {
      assertThat(kind)
          .containsEntry("less", "0")
          .containsEntry("more_wrong", "0")
          .containsEntry("fill_between_calls", "0");
      if (GUARDED_KINDS.contains(kind.get("kind"))) {
        assertThat(kind).doesNotContainEntry("more", "0");
      }
    }
  }

  @Test
  void theKillsDoCatchACarelessFlush() {
    assertThat(kills(Python.CURRENT, "careless", 8, List.of("deleting")).get(0))
        .doesNotContainEntry("more_wrong", "0");
  }

  private List<Map<String, String>> kills(
      Python python, String how, int cases, List<String> kinds) {
    String report =
        underKiller(
                python.command(source("kills.py"), how, cases, Long.getLong("chunkwatch.seed", 1)))
            .with(kinds.toArray())
            .env("PYTHONDONTWRITEBYTECODE", 1)
            .env("OPENBLAS_NUM_THREADS", 1)
            .within(Duration.ofMinutes(2L * cases))
            .output();
    if (CASES != null) {
      System.out.println(python + " " + how + "\n" + report);
    }
    return report
        .lines()
        .map(
            line ->
                Arrays.stream(line.split(" ", -1))
                    .map(pair -> pair.split("=", 2))
                    .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])))
        .toList();
  }
}
