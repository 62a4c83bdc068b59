package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Obstacle.DRIVER;
import static dev.chunkwatch.journal.Entry.Obstacle.FAILED;
import static dev.chunkwatch.journal.Entry.Obstacle.HIDDEN;
import static dev.chunkwatch.journal.Entry.Obstacle.NESTED;
import static dev.chunkwatch.journal.Entry.Obstacle.NO_LOG;
import static dev.chunkwatch.journal.Entry.Obstacle.NO_ROOM;
import static dev.chunkwatch.journal.Entry.Obstacle.PARALLEL;
import static dev.chunkwatch.journal.Entry.Obstacle.UNEVEN_RECORDS;
import static dev.chunkwatch.journal.Entry.Obstacle.VIRTUAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When the guard commits, where it does not, and that the job does not notice. */
class GuardTest extends GuardTestBase {
  private Command writer(String name, long intervalMillis) {
    return guarded(Command.of(Hdf5.THREAD_SAFE.compile("guard.c"), name), intervalMillis);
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

  @Test
  void itCommitsTheFirstWriteAndThenAtItsInterval() throws IOException {
    writer("steady", 3000).output();

    assertThat(flushedWrites()).containsExactly(1, 30, 59);
    assertThat(obstacles()).isEmpty();
    assertThat(files()).containsExactly("rows.h5");
  }

  @Test
  void itIsOffUnlessAskedFor() {
    writer("steady", 3000).env(INTERVAL, "").output();

    assertThat(flushedWrites()).isEmpty();
    assertThat(all(Entry.Protected.class)).isEmpty();
  }

  @Test
  void itCommitsMoreOftenNearTheDeadline() {
    Command writer = writer("steady", 30_000);

    writer.env("CHUNKWATCH_DEADLINE_MILLIS", System.currentTimeMillis() + 4000).output();

    assertThat(flushedWrites()).hasSizeGreaterThanOrEqualTo(6);
  }

  @Test
  void withAThreadSafeLibraryEvenTheFirstBurstIsCommittedDuringThePause() {
    try (Command.Running unused = writer("one_burst", 3_600_000).start()) {
      await().until(() -> flushedWrites().contains(20));
    }
  }

  @Test
  void withAnotherLibraryTheEndOfABurstIsPredicted() {
    guarded(Command.of(Hdf5.NOT_THREAD_SAFE.compile("guard.c"), "bursts"), 3_600_000).output();

    assertThat(flushedWrites()).contains(40, 60).hasSizeLessThan(10);
  }

  @Test
  void aJobThatEndsItsBurstsWithAFlushGetsNoOtherAmidThem() {
    Path program = Hdf5.NOT_THREAD_SAFE.compile("guard.c");

    guarded(Command.of(program, "flushes_each_burst"), 30_000).output();

    assertThat(flushedWrites()).containsExactly(1, 20, 40, 60);
  }

  @ParameterizedTest
  @ValueSource(strings = {"in_callback", "in_signal_handler"})
  void itWaitsUntilTheJobIsBackInItsOwnCode(String name) {
    writer(name, 300).output();

    assertThat(flushedWrites()).containsExactly(10);
    assertThat(obstacles()).containsExactly(NESTED);
  }

  @Test
  void aForkedChildDoesNotFlushItsParentsFile() {
    writer("in_forked_child", 300).output();

    assertThat(all(Entry.DataWritten.class)).hasSize(2);
    assertThat(journals())
        .filteredOn(journal -> !journal.all(Entry.DataWritten.class).isEmpty())
        .allMatch(child -> child.all(Entry.Flushed.class).isEmpty());
  }

  @Test
  void aFailedFlushIsReportedAndLeavesNoErrorForTheJob() {
    assertThat(writer("failing_flush", 300).run()).isEqualTo(new Command.Result(0, "", ""));

    assertThat(flushedWrites()).isEmpty();
    assertThat(obstacles()).containsExactly(FAILED);
    assertThat(all(Entry.WriteFailed.class)).extracting("error").contains("EIO");
  }

  @Test
  void aFlushThatMightNotFitWaitsForRoom() {
    writer("short_of_room", 300).output();

    assertThat(flushedWrites()).containsExactly(1);
    assertThat(obstacles()).containsExactly(NO_ROOM);
  }

  @Test
  void theJobsOwnErrorsAreAsTheyWouldBe() {
    Command.Result alone = writer("failing_calls", 300).env("LD_PRELOAD", killer()).run();

    assertThat(writer("failing_calls", 300).run()).isEqualTo(alone);
    assertThat(alone.out()).contains("H5Ldelete", "H5Dset_extent").endsWith("3 complaints, 0\n");
    assertThat(flushedWrites()).containsExactly(1);
  }

  @ParameterizedTest
  @CsvSource({
    "log_over_quota_from_the_start, 0",
    "log_over_quota_later, 2",
    "maps_its_file, 1",
    "needs_the_room_of_the_log, 1"
  })
  void aLogThatCannotBeKeptIsDeletedAndTheJobGoesOnAlone(String name, int flushes)
      throws IOException {
    assertThat(writer(name, 300).run()).isEqualTo(new Command.Result(0, "", ""));

    assertThat(obstacles()).containsExactly(NO_LOG);
    assertThat(flushedWrites()).hasSize(flushes);
    assertThat(all(Entry.WriteFailed.class)).isEmpty();
    assertThat(files()).containsExactly("rows.h5");
  }

  @Test
  void aDescriptorThatTheJobHasTakenOverIsNotWritten() throws IOException {
    Path program = Hdf5.THREAD_SAFE.compile("guard.c");

    guarded(Command.of("prlimit", "--nofile=64:64", program, "closes_the_log"), 300).output();

    assertThat(out.resolve("own")).isEmptyFile();
    assertThat(obstacles()).containsExactly(NO_LOG);
    assertThat(files()).containsExactly("own", "rows.h5");
  }

  @ParameterizedTest
  @CsvSource({"64:4096, 50", "64:64, 1"})
  void theLogsTakeNoneOfTheJobsDescriptors(String limits, int guardedFiles) {
    Path program = Hdf5.THREAD_SAFE.compile("guard.c");
    Command job =
        guarded(Command.of("prlimit", "--nofile=" + limits, program, "opens_all_it_may"), 300);

    assertThat(job.output()).isEqualTo(job.env(INTERVAL, "").output());
    assertThat(all(Entry.Protected.class)).hasSizeGreaterThan(guardedFiles);
  }

  @Test
  void anotherDriverIsLeftAlone() {
    writer("in_memory", 300).output();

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
    assertThat(all(Entry.Protected.class)).isEmpty();
  }

  @Test
  void aFileIsLeftAloneOnceAVirtualDatasetIsWritten() {
    guarded(python("virtual"), 300).output();

    assertThat(obstacles()).containsExactly(VIRTUAL);
  }

  @Test
  void aSwmrFileHasNoLogUntilItGetsStrings() {
    assertThat(guarded(python("swmr"), 300).output()).isEqualTo("1\n2\n");
  }

  @Test
  void aJobThatAlwaysExtendsAheadIsStillCommitted() {
    guarded(python("extending_ahead"), 200).output();

    assertThat(flushedWrites()).hasSizeBetween(4, 6);
  }

  @ParameterizedTest
  @CsvSource({
    "NETCDF4, a b, 9, '9 True|10 True'",
    "NETCDF4, a b never, 9, '9 True|10 True'",
    "NETCDF4, a b, 15, 10 True",
    "NETCDF3_CLASSIC, a b, 9, '9 True|10 True'",
    "NETCDF3_64BIT_DATA, a b, 15, 10 True"
  })
  void netcdfIsCommittedAtWholeRecords(String format, String names, int signal, String expected) {
    int interval = signal == 15 ? 3_600_000 : 200;

    assertThat(guarded(python("netcdf", format, names, signal), interval).run().status())
        .isEqualTo(128 + signal);

    assertThat(guarded(python("print_netcdf"), 200).output().strip()).matches(expected);
    assertThat(obstacles()).isEmpty();
  }

  @Test
  void netcdf3EndsInAMarkUntilItIsClosed() throws IOException {
    guarded(python("netcdf", "NETCDF3_CLASSIC", "a b", 15), 200).run();
    guarded(python("netcdf3_closed", "guarded.nc"), 200).output();
    guarded(python("netcdf3_closed", "alone.nc"), 200).env(INTERVAL, "").output();

    assertThat(Files.size(out.resolve("model.nc")) % 4).isEqualTo(1);
    assertThat(out.resolve("guarded.nc")).hasSameBinaryContentAs(out.resolve("alone.nc"));
  }

  @ParameterizedTest
  @CsvSource({"15, a b c 0", "9, a b c [6-9]"})
  void linksAndAttributesAreCommittedToo(int signal, String expected) {
    guarded(python("snapshots", signal), 200).run();

    assertThat(guarded(python("print_snapshots"), 200).output().strip()).matches(expected);
  }

  @Test
  void netcdf3WithoutAWholeRecordIsSaidToBeUnguarded() {
    guarded(python("netcdf", "NETCDF3_CLASSIC", "a b never", 9), 200).run();

    assertThat(obstacles()).containsExactly(UNEVEN_RECORDS);
    assertThat(python("print_netcdf").output()).isEqualTo("0 True\n");
  }

  @Test
  void twoCopiesOfTheLibraryAreKeptApart() {
    Path other = compiled(Project.program("h5cc"), source("rows.c"), "-shlib", "-shared", "-fPIC");

    guarded(python("two_libraries", other), 30_000).output();

    // After the 64th write come the flushes of the second file as it is created.
    assertThat(flushedWrites()).containsOnly(1, 40, 64, 65);
    assertThat(obstacles()).isEmpty();
  }
}
