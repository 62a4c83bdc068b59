package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What SIGTERM does to a guarded job. The interval is too long for any routine commit. */
class TerminationTest extends GuardTestBase {
  private static final int BY_SIGTERM = 128 + 15;

  private Command.Result runCase(Hdf5 library, String name) {
    return runAndLeave("--guard=1h", "--", library.compile("terminated.c"), name).run();
  }

  private List<String> values() {
    String dump = Command.of(Project.program("h5dump"), "-y", "rows.h5").in(out).output();
    String data = dump.substring(dump.indexOf("DATA {"));
    return Pattern.compile("\\d+").matcher(data).results().map(it -> it.group()).toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "computing",
        "waiting",
        "writing",
        "beside_other_threads",
        "writing_on_another_thread",
        "amid_a_step",
        "by_itself",
        "after_a_handler_of_its_own"
      })
  void theJobDiesOfItWithEveryFinishedStepCommitted(String name) {
    for (Hdf5 library : Hdf5.values()) {
      Command.Result result = runCase(library, name);

      assertThat(result.status()).as(result.err()).isEqualTo(BY_SIGTERM);
      int finished = result.out().lines().mapToInt(Integer::parseInt).max().orElseThrow();
      assertThat(values())
          .as(library.name())
          .hasSizeBetween(finished, finished + 1)
          .containsOnly("7");
    }
  }

  @Test
  void aSleepingJobIsNotWoken() {
    Command.Result result = runCase(Hdf5.THREAD_SAFE, "asleep_amid_a_step");

    assertThat(result).extracting("status", "out").containsExactly(BY_SIGTERM, "3000\n");
    assertThat(values()).filteredOn("7"::equals).hasSize(3000);
  }

  @Test
  void aJobThatEndsMeanwhileStillDiesOfIt() {
    assertThat(runCase(Hdf5.THREAD_SAFE, "before_its_exit").status()).isEqualTo(BY_SIGTERM);
  }

  @ParameterizedTest
  @ValueSource(strings = {"with_its_own_handler", "ignoring_it"})
  void aJobThatDealsWithItIsLeftAlone(String name) throws IOException {
    Command.Result result = runCase(Hdf5.THREAD_SAFE, name);

    assertThat(result.status()).as(result.err()).isEqualTo(42);
    assertThat(files()).containsExactly("rows.h5");
  }
}
