package dev.chunkwatch.formats.salvage.hdf5;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Dchunkwatch.cases} and {@code -Dchunkwatch.seed} choose the files and their damage. */
class RandomWrecksTest {
  private static final int FIRST = Integer.getInteger("chunkwatch.seed", 0);
  private static final int COUNT = Integer.getInteger("chunkwatch.cases", 30);

  @TempDir Path temp;

  @Test
  void noWrongValueIsCalledRecoveredAndCutsLoseLittle() throws Exception {
    wrecks("make");
    for (int seed = FIRST; seed < FIRST + COUNT; seed++) {
      Salvages.salvage(temp.resolve(seed + ".in"), temp.resolve(seed + ".out"), SalvageHints.NONE);
    }
    JsonNode totals = new ObjectMapper().readTree(wrecks("judge"));

    assertThat(totals.path("recovered").asLong()).isPositive();
    assertThat(totals.path("wrong_recovered").asLong()).as("%s", totals).isZero();
    assertThat(totals.path("returned").asDouble())
        .as("%s", totals)
        .isGreaterThanOrEqualTo(0.95 * totals.path("before_cut").asLong());
  }

  private String wrecks(String step) throws Exception {
    return Salvages.script(Python.CURRENT, "salvage/wrecks.py", step, temp, FIRST, COUNT)
        .within(Duration.ofSeconds(120L + COUNT))
        .output();
  }
}
