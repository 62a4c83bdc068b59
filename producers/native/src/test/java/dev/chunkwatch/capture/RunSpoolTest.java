package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The files that {@code run} makes in the spool before its job starts. */
class RunSpoolTest extends RunTestBase {
  @Test
  void aJournalThatCannotBeMadeIsExplained() {
    Command limited = Command.of("sh", "-c", "ulimit -f 8; exec $0 true", program());

    assertThat(inSpool(limited).run().err()).contains("(File too large)");
  }

  @ParameterizedTest
  @CsvSource({"1, 0, 1", "2, 1, 0"})
  void aJobWithSeveralHostsDeletesNoOlderFileUnread(int hosts, int removals, int gaps) {
    Path caches = compiled(Project.program("gcc"), source("caches.c"), "-pthread");

    runAndLeave(caches, "deleted_unread")
        .env("CHUNKWATCH_KAFKA_CONFIG", "/dev/null")
        .env("SLURM_JOB_NUM_NODES", hosts)
        .output();

    assertThat(all(Entry.Removed.class)).hasSize(removals);
    assertThat(all(Entry.Unwatched.class)).hasSize(gaps);
    assertThat(spool).isDirectoryNotContaining("glob:**.unread");
  }
}
