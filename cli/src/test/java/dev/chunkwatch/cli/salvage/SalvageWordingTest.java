package dev.chunkwatch.cli.salvage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.salvage.RecoveryCounter;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SalvageWordingTest {
  private final SalvageNotes notes = new SalvageNotes();

  @Test
  void thousandsOfDatasetsGiveTotalsAndThoseThatLostData() {
    List<SalvageReport.Array> datasets = new ArrayList<>();
    for (int i = 0; i < 5000; i++) {
      long kept = i == 4999 ? 0 : 10;
      datasets.add(RecoveryCounter.whole("read" + i, List.of(10L), kept, kept));
      notes.add("about read" + i);
    }
    SalvageReport report = notes.report("a.h5", Format.HDF5, datasets, List.of(), null);

    String text = SalvageReportText.of(report, null, Terminal.standardOutput());

    assertThat(text).contains("5000 datasets: 4999 whole", "read4999", "4980 more datasets");
    assertThat(text.lines()).hasSizeLessThan(100);
  }

  @Test
  void aSiblingIsAdvisedBeforeTheHistoryThatWasDeclined() {
    notes.unplaced(0, 1000);
    SalvageReport report = notes.report("a.h5", Format.HDF5, List.of(), List.of(), "no data");
    assertThat(new NextTry(Set.of("--no-history")).addTo(report).nothingBecause())
        .startsWith("no data; give a healthy file of the same program with --like")
        .doesNotContain("Kafka");
  }

  @Test
  void theNextTryIsNeverAFlagThatWasGiven() {
    notes.unplaced(0, 1000);
    notes.add("some bytes are left out; --like gives the layout");
    SalvageReport report =
        notes.report("a.h5", Format.HDF5, List.of(), List.of(), "no layout; give --like");

    assertThat(new NextTry(Set.of()).addTo(report)).isEqualTo(report);
    SalvageReport afterLike = new NextTry(Set.of("--like")).addTo(report);
    assertThat(afterLike.nothingBecause()).contains("--dataset");
    assertThat(afterLike.toString()).doesNotContain("--like");
    assertThat(new NextTry(Set.of("--like", "--dataset")).addTo(report).nothingBecause())
        .startsWith("no layout; restore it from a backup");
  }
}
