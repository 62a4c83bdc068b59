package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Access.CREATE;
import static dev.chunkwatch.journal.Entry.Format.NETCDF3;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.JournalWriter;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The journal entries for the POSIX and stdio calls of a C program. */
class WritesTest extends CaptureTestBase {
  private Command writes(String name) {
    return testCase("writes.c", name);
  }

  @ParameterizedTest
  @ValueSource(strings = {"every_form", "every_length"})
  void everyWriteHasItsOffsetAndDigest(String name) throws IOException {
    writes(name).output();

    assertThat(bytesWithMatchingDigests("t")).isEqualTo(Files.size(out.resolve("t")));
    assertThat(only(Entry.Opened.class, Entry.Closed.class))
        .containsExactly(opened(1, NETCDF3, CREATE, "t"), new Entry.Closed(1, true));
  }

  @Test
  void aWriteAtTheStartOfASeriesOrAfterAPauseHasItsOwnTime() throws IOException {
    List<Long> before = writes("timed_series").output().lines().map(Long::valueOf).toList();

    List<Long> times = new ArrayList<>();
    try (var reader = new JournalReader(new Spool(spool), onlyJournal().name(), 0, 0)) {
      reader.read(
          (position, time, entry) -> {
            if (entry instanceof Entry.Wrote wrote && wrote.offset() > 0) {
              times.add(time);
            }
          });
    }
    assertThat(times).hasSameSizeAs(before).isSorted();
    for (int index : new int[] {0, 1, 15, 99, 100, 199, 299}) {
      assertThat(times.get(index)).isGreaterThanOrEqualTo(before.get(index));
    }
  }

  @Test
  void thePortableDigestAgreesWithTheHardwares() {
    Path sources = Project.file("producers/native/src/main/c");
    Path program = compiled(Project.program("gcc"), source("digests.c"), "-O2", "-I", sources);

    assertThat(Command.of(program).run().status()).isZero();
  }

  @Test
  void digestsCanBeTurnedOff() {
    writes("every_form").env("CHUNKWATCH_DIGESTS", "off").output();

    assertThat(all(Entry.Wrote.class)).hasSize(9).noneMatch(Entry.Wrote::digested);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mmap",
        "copy_file_range",
        "sendfile",
        "splice",
        "aio",
        "punching",
        "putc",
        "fdopen",
        "an_early_duplicate"
      })
  void aChangeMadeInAnyOtherWayLeavesNoStaleDigest(String way) throws IOException {
    writes("by_" + way).output();

    assertThat(all(Entry.Wrote.class)).hasSizeGreaterThan(1);
    assertThat(bytesWithMatchingDigests("t")).isLessThanOrEqualTo(32);
  }

  @Test
  void onlyTheLastDuplicateClosesTheFile() {
    writes("duplicates").output();

    assertThat(onlyJournal().dropped()).isZero();
    assertThat(onlyJournal().entries())
        .extracting(entry -> entry.getClass().getSimpleName())
        .containsExactly("Started", "Opened", "Wrote", "Flushed", "Wrote", "Closed", "Exited");
  }

  @ParameterizedTest
  @CsvSource({
    "stream_left_to_exit, [true]",
    "stream_lost_to_underscore_exit, []",
    "never_closed, []",
    "closed_in_passing, [false]",
    "unlinked_while_open, []"
  })
  void aFileIsFinishedOnlyIfItsWriterOrLibcFinishesIt(String name, String closes) {
    writes(name).output();

    assertThat(all(Entry.Opened.class)).containsExactly(opened(1, NETCDF3, CREATE, "t"));
    assertThat(all(Entry.Closed.class).stream().map(Entry.Closed::finished).toList())
        .hasToString(closes);
  }

  @Test
  void truncatingByNameResizesOrEmpties() {
    writes("truncated_by_name").output();

    assertThat(only(Entry.Resized.class, Entry.Emptied.class))
        .containsExactly(new Entry.Resized(2, 10), new Entry.Emptied(false, path("t")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"exit", "_exit", "_Exit", "quick_exit"})
  void everyWayOfLeavingGivesItsStatus(String call) {
    assertThat(writes("leaves_by_" + call).run().status()).isEqualTo(7);

    assertThat(all(Entry.Exited.class)).containsExactly(new Entry.Exited(7));
  }

  @Test
  void onlyChildrenThatWereKilledAreWorthAJournal() {
    writes("reaps_ordinary_children").output();
    assertThat(journals()).isEmpty();

    writes("reaps_killed_children").output();
    assertThat(all(Entry.ChildEnded.class))
        .extracting(Entry.ChildEnded::waitStatus)
        .containsExactly(9, 15, 10);
  }

  @Test
  void aJournalSaysWhoWroteItAndIsPrivate() throws IOException {
    try (var job =
        writes("every_form").env("CHUNKWATCH_RUN", "c0ffee").env("PMI_RANK", 3).start()) {
      job.await();

      Journal journal = onlyJournal();
      Entry.Started started = journal.all(Entry.Started.class).get(0);
      Entry.Started own = JournalWriter.describe(ProcessHandle.current().pid(), "", Map.of());
      assertThat(journal.name().run()).isEqualTo("c0ffee");
      assertThat(started)
          .extracting("pid", "program", "host", "bootId", "pidNamespace")
          .containsExactly(
              (int) job.process().pid(), "writes", own.host(), own.bootId(), own.pidNamespace());
      assertThat(started.startTicks()).isGreaterThan(own.startTicks());
      assertThat(started.environment()).contains("PMI_RANK=3\n");
      assertThat(Files.getPosixFilePermissions(spool.resolve(journal.name() + ".0.journal")))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }
  }
}
