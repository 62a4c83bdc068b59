package dev.chunkwatch.formats;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Damages Zarr arrays and NetCDF-3 files, and holds our verdicts against the reference libraries.
 * {@code -Dchunkwatch.cases=N} and {@code -Dchunkwatch.seed=N} choose the cases.
 */
class StoresDifferentialTest {
  private static final int CASES = Integer.getInteger("chunkwatch.cases", 60);
  private static final long SEED = Long.getLong("chunkwatch.seed", 1);

  @TempDir Path temp;

  @Test
  void againstZarrPython2() throws Exception {
    compare(Python.OLD, CASES * 2 / 5, arrays(name -> name.startsWith("zarr2-")));
  }

  @Test
  void againstZarrPython3() throws Exception {
    compare(Python.CURRENT, CASES * 2 / 5, arrays(name -> !name.startsWith("zarr2-")));
  }

  @Test
  void againstNetcdf() throws Exception {
    compare(Python.CURRENT, CASES / 5, Stores.in("netcdf3"));
  }

  private static List<Path> arrays(Predicate<String> name) throws IOException {
    return Stores.in("arrays").stream()
        .filter(path -> name.test(path.getFileName().toString()))
        .toList();
  }

  private void compare(Python reference, int count, List<Path> targets) throws Exception {
    List<String> cases =
        Stores.script(reference, "damage_stores.py")
            .with(temp, SEED, count)
            .with(targets.toArray())
            .within(Duration.ofSeconds(120L + count))
            .output()
            .lines()
            .toList();
    List<String> disagreements = new ArrayList<>();
    ObjectMapper json = new ObjectMapper();
    for (String line : cases) {
      JsonNode expected = json.readTree(line);
      VerifyReport report = Stores.verify(Path.of(expected.get("path").asText()));
      if (!agrees(expected, report)) {
        disagreements.add(line + " " + report.findings() + "\n");
      }
    }
    assertThat(cases).hasSize(count).anyMatch(line -> line.contains("\"readable\": false"));
    assertThat(disagreements).isEmpty();
  }

  private static boolean agrees(JsonNode expected, VerifyReport report) {
    boolean flagged = report.outcome() != Outcome.INTACT;
    if ((!flagged && !expected.get("readable").asBoolean())
        || Stores.findings(report).toString().contains("internal-error")) {
      return false;
    }
    if (expected.has("lost")) {
      return ofDamage(report, Finding::array).containsAll(texts(expected.get("lost")));
    }
    if (!expected.has("touched")) {
      return true;
    }
    Set<String> named = ofDamage(report, found -> String.valueOf(found.chunk()).replace(" ", ""));
    Set<String> touched = texts(expected.get("touched"));
    // The libraries take some short chunks for absent ones, or read past their end.
    if (Set.of("cut", "emptied").contains(expected.get("how").asText())) {
      return named.equals(touched);
    }
    Set<String> unreadable = texts(expected.get("unreadable"));
    boolean crashed = expected.get("unreadable").isNull();
    // Blosc does not compare the size in its header with the bytes that it was given.
    boolean stricter = report.findings().toString().contains("bytes are there");
    return (crashed || stricter)
        ? touched.containsAll(named) && named.containsAll(unreadable)
        : named.equals(unreadable);
  }

  private static Set<String> ofDamage(VerifyReport report, Function<Finding, String> part) {
    return report.findings().stream()
        .filter(found -> found.outcome() != Outcome.INTACT)
        .map(part)
        .collect(Collectors.toSet());
  }

  private static Set<String> texts(JsonNode list) {
    return list.valueStream()
        .map(item -> item.isTextual() ? item.asText() : item.toString())
        .collect(Collectors.toSet());
  }
}
