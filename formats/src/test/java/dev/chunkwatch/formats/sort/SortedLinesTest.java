package dev.chunkwatch.formats.sort;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.manifest.FindingSpool;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SortedLinesTest {
  @Test
  void linesComeBackSortedThroughManyTemporaryFiles() throws IOException {
    List<String> lines = new Random(1).ints(5000, 0, 3000).mapToObj(n -> "line " + n).toList();
    List<String> sorted = new ArrayList<>();

    try (SortedLines spool = new SortedLines(1000)) {
      lines.forEach(spool::add);
      SortedLines.Cursor cursor = spool.sorted();
      for (String line = cursor.next(); line != null; line = cursor.next()) {
        sorted.add(line);
      }
    }

    assertThat(sorted).isEqualTo(lines.stream().sorted().toList());
  }

  @Test
  void findingsComeBackWholeAndWorstFirst() throws IOException {
    Finding note =
        Finding.of(FindingKind.ABSENT_CHUNKS, Outcome.INTACT, "a\tb\nc é %41 !").inArray("");
    Finding damage =
        Finding.of(FindingKind.UNDECODABLE, Outcome.DAMAGED, "")
            .inArray("!")
            .atChunk(List.of(3L, 0L))
            .covering(List.of(new Finding.Range(1, 2), new Finding.Range(0, Long.MAX_VALUE)));
    Finding whole = Finding.of(FindingKind.UNCLOSED, Outcome.INCOMPLETE, "open");
    List<Finding> back = new ArrayList<>();

    try (FindingSpool spool = new FindingSpool()) {
      List.of(note, whole, damage).forEach(spool);
      spool.drainTo(back::add);
    }

    assertThat(back).containsExactly(damage, whole, note);
  }
}
