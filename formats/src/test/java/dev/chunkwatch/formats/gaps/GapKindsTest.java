package dev.chunkwatch.formats.gaps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.Stores;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Each kind of loss is a gap at exactly its steps, and each blank that is meant is none. */
class GapKindsTest {
  @TestFactory
  Stream<DynamicTest> eachTargetHasItsGapsAndNoOthers(@TempDir Path temp) throws Exception {
    return Stores.script(Python.CURRENT, "gap_kinds.py")
        .with(temp)
        .output()
        .lines()
        .map(line -> List.of(line.trim().split(" ", -1)))
        .map(
            words ->
                DynamicTest.dynamicTest(
                    words.get(0),
                    () ->
                        assertThat(Stores.verify(temp.resolve(words.get(0))).findings())
                            .as(words.get(0))
                            .filteredOn(finding -> finding.kind().equals(FindingKind.GAP))
                            .map(GapKindsTest::steps)
                            .isEqualTo(words.subList(1, words.size()))));
  }

  private static String steps(Finding gap) {
    Finding.Range steps = Objects.requireNonNull(gap.region()).get(0);
    return steps.start() + ":" + steps.stop();
  }
}
