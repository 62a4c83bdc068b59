package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The job comes first. Each case of safety.c fails by itself if it notices the library. */
class SafetyTest extends CaptureTestBase {
  private static final Entry.Closed FINISHED = new Entry.Closed(1, true);

  private Command safety(String name) {
    return testCase("safety.c", name);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "keeps_errno",
        "keeps_no_descriptor",
        "keeps_posix_locks",
        "keeps_inherited_locks",
        "closes_everything"
      })
  void theJobNoticesNothingWhileItIsWatched(String name) {
    assertThat(safety(name).run()).isEqualTo(new Command.Result(0, "", ""));

    assertThat(all(Entry.Wrote.class)).isNotEmpty();
    assertThat(journals()).allMatch(journal -> journal.dropped() == 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"keeps_errno", "threads", "calls_a_library_that_is_not_there"})
  void theJobNoticesNothingWithoutASpool(String name) {
    assertThat(safety(name).env("CHUNKWATCH_SPOOL", spool.resolve("gone")).run())
        .isEqualTo(new Command.Result(0, "", ""));
  }

  @Test
  void aJobBuiltWithAddressSanitizerStillStarts() {
    Path job = compiled(Project.program("gcc"), source("safety.c"), "-fsanitize=address");

    assertThat(captured(Command.of(job, "keeps_no_descriptor")).run())
        .isEqualTo(new Command.Result(0, "", ""));
    assertThat(all(Entry.Wrote.class)).hasSize(5001);
  }

  @Test
  void threadsLoseNoEntry() {
    safety("threads").output();

    Journal journal = onlyJournal();
    assertThat(journal.dropped()).isZero();
    assertThat(journal.all(Entry.Wrote.class).stream().map(Entry.Wrote::offset).distinct())
        .hasSize(40_001);
  }

  @Test
  void aCancelledThreadLeavesNoLockBehind() {
    safety("cancels_threads").output();

    assertThat(onlyJournal().dropped()).isZero();
    assertThat(all(Entry.Closed.class)).containsExactly(FINISHED);
  }

  @Test
  void aForkedChildIsAWriterOnlyOnceItWrites() {
    safety("forks_amid_threads").output();

    assertThat(journals().stream().skip(1))
        .hasSize(10)
        .allSatisfy(
            child ->
                assertThat(child.entries())
                    .extracting(entry -> entry.getClass().getSimpleName())
                    .containsExactly("Started", "Opened", "Wrote", "Closed", "Exited"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"vforks_and_execs", "forks_without_handlers"})
  void aChildThatRanNoForkHandlerLeavesItsParentsJournalAlone(String name) {
    safety(name).output();

    assertThat(all(Entry.Wrote.class)).extracting(Entry.Wrote::offset).containsExactly(0L, 32L);
    assertThat(only(Entry.Closed.class, Entry.Exited.class))
        .containsExactly(FINISHED, new Entry.Exited(0));
  }

  @Test
  void aWriteFromASignalHandlerIsJournalledOrCounted() {
    long writes = Long.parseLong(safety("writes_in_a_signal_handler").output());

    Journal journal = onlyJournal();
    assertThat(journal.torn()).isZero();
    assertThat(journal.all(Entry.Wrote.class).size() + journal.dropped())
        .isBetween(writes, writes + 1);
  }

  @Test
  void hooksNeedLittleStack() {
    assertThat(Long.parseLong(safety("measures_the_stack").env("LD_BIND_NOW", 1).output()))
        .isLessThan(3000);
    assertThat(all(Entry.Removed.class)).hasSize(1);
  }

  @Test
  void aFileSizeLimitLeavesAnEmptyJournalAndNoSignal() throws IOException {
    safety("has_a_file_size_limit").output();

    assertThat(spool.resolve(onlyJournal().name() + ".0.journal")).isEmptyFile();
  }

  @Test
  void aJournalThatFindsRoomLaterOwnsUpToWhatItLost() {
    safety("has_a_file_size_limit").env("LIFTED", 1).output();

    assertThat(onlyJournal().dropped()).isPositive();
    assertThat(only(Entry.Opened.class, Entry.Closed.class)).hasSize(2);
  }

  @Test
  void sigkillInMidWriteCostsAtMostTheLastEntry() throws IOException {
    try (var job = safety("writes_until_killed").start()) {
      Path file = out.resolve("t");
      await()
          .pollInterval(Duration.ofMillis(2))
          .until(() -> Files.exists(file) && Files.size(file) > 100_000);
      job.process().destroyForcibly();
      job.await();

      Journal journal = onlyJournal();
      long slots = (Files.size(file) - 32) / 8;
      assertThat(journal.torn()).isZero();
      assertThat(journal.all(Entry.Wrote.class).size() + journal.dropped())
          .isBetween(slots, slots + 1);
    }
  }

  @Test
  void workOnOtherFilesMakesNoJournal() {
    shell(
            "echo 'int main(){}' > a.c; gcc a.c; cp a.out 0.1; mv 0.1 b; : > b; rm b; tar cf a.tar a.c")
        .output();

    assertThat(spool).isDirectoryNotContaining("glob:**.journal");
  }
}
