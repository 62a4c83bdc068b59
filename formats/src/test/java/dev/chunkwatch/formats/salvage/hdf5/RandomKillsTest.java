package dev.chunkwatch.formats.salvage.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Dchunkwatch.cases} and {@code -Dchunkwatch.seed} choose the kills. */
class RandomKillsTest {
  private static final Duration LIMIT = Duration.ofHours(1);

  @TempDir Path temp;

  @Test
  void noChunkThatIsReportedAsRecoveredIsWrong() throws Exception {
    int first = Integer.getInteger("chunkwatch.seed", 0);
    int cases = Integer.getInteger("chunkwatch.cases", 8);
    Salvages.script(Python.CURRENT, "salvage/kills.py", "write", temp, first, cases)
        .within(LIMIT)
        .output();
    for (int seed = first; seed < first + cases; seed++) {
      Path folder = temp.resolve(Integer.toString(seed));
      Salvages.salvage(
          folder.resolve("killed.h5"),
          folder.resolve("salvaged.h5"),
          Salvages.like(folder.resolve("sibling.h5")));
    }

    Command.Result judged =
        Salvages.script(Python.CURRENT, "salvage/kills.py", "judge", temp).within(LIMIT).run();
    assertThat(judged.status()).as(judged.err()).isZero();
    JsonNode counts = new ObjectMapper().readTree(judged.out());
    System.out.println(counts.toPrettyString());
    assertThat(counts.fieldNames())
        .toIterable()
        .as(judged.err())
        .contains("recovered right", "inferred right")
        .doesNotContain(
            "recovered wrong", "recovered unfinished", "recovered fill", "recovered unreadable")
        .doesNotContain(
            "inferred unreadable",
            "lost right",
            "lost wrong",
            "lost unfinished",
            "lost unreadable");
    assertThat(counts.path("inferred wrong with no cause").asLong())
        .as("inference is right for appends: %s", judged.err())
        .isZero();
  }
}
