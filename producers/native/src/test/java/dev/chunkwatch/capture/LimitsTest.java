package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Beyond a limit the job is not affected, and its journal says what was lost and why. */
class LimitsTest extends CaptureTestBase {
  private static final Command.Result UNDISTURBED = new Command.Result(0, "", "");

  /** Java cannot delete what has such long paths. */
  @AfterEach
  void clear() {
    Command.of("rm", "-rf", out).output();
  }

  @ParameterizedTest
  @ValueSource(strings = {"has_a_long_target", "has_a_long_chunk"})
  void theLongestPathIsFollowed(String name) {
    assertThat(testCase("crowd.c", name).env("BYTES", 4095).run()).isEqualTo(UNDISTURBED);

    assertThat(onlyJournal().dropped()).isZero();
    assertThat(only(Entry.Wrote.class, Entry.ChunkWritten.class))
        .hasSize(name.endsWith("chunk") ? 2 : 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"has_a_long_target", "has_a_long_chunk"})
  void aLongerPathIsCounted(String name) {
    assertThat(testCase("crowd.c", name).env("BYTES", 4096).run()).isEqualTo(UNDISTURBED);

    assertThat(onlyJournal().dropped()).isPositive();
    assertThat(onlyJournal().limitPassed()).isEqualTo(Entry.Limit.PATH);
  }

  @Test
  @EnabledIfSystemProperty(named = "chunkwatch.cases", matches = ".+")
  void targetsBeyondTheTableAreCounted() {
    assumeTrue(Long.parseLong(Command.of("bash", "-c", "ulimit -Hn").output().strip()) > 17_000);

    assertThat(testCase("crowd.c", "opens_many_targets").run()).isEqualTo(UNDISTURBED);

    Journal journal = onlyJournal();
    assertThat(journal.all(Entry.Opened.class)).hasSize(16_384);
    assertThat(journal.dropped()).isEqualTo(3);
    assertThat(journal.limitPassed()).isEqualTo(Entry.Limit.OPEN_TARGETS);
  }
}
