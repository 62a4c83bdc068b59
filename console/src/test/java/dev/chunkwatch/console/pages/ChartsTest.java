package dev.chunkwatch.console.pages;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.CellRun;
import dev.chunkwatch.avro.CellState;
import dev.chunkwatch.avro.ChunkMap;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.console.pages.ChunkMapChart.Cell;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.streams.replay.story.Excerpt;
import dev.chunkwatch.streams.replay.story.WriterLane;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChartsTest {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

  @Test
  void aValueIsTextInElementsAndAttributesWhateverTagInsertsIt() {
    Html html =
        new View()
            .with("title", "' x=\"{}")
            .with("text", "<b>&\n" + (char) 0x202e)
            .render("test-link");

    assertThat(html).hasToString("<a title='&#39; x=&#34;{}'>&#60;b&#62;&#38;\\x0a\\u202e</a>");
  }

  @Test
  void oneConflictAndOneDamagedChunkInAMillionAreRinged() {
    List<CellRun> runs =
        List.of(
            new CellRun(CellState.GOOD, 1022),
            new CellRun(CellState.DAMAGED, 1),
            new CellRun(CellState.GOOD, 1022));
    ChunkMap map = new ChunkMap("t", List.of(1000L, 1000L), 489L, runs);

    ChunkMapChart picture =
        new ChunkMapChart(map, List.of("t/c/10/5", "t/500.0", "u/0.0", "t/1000.0", "t/zarr.json"));

    assertThat(picture.cells()).filteredOn(cell -> cell != Cell.GOOD).hasSize(2);
    assertThat(picture.cells().get(10_005 / 489)).isEqualTo(Cell.CONFLICTING);
    assertThat(picture.cells().get(1022)).isEqualTo(Cell.DAMAGED);
    String drawn = picture.draw().toString();
    assertThat(drawn).contains("[499, 758] to [500, 246]: damaged").hasSizeLessThan(8000);
    assertThat(drawn.split("class='ring'", -1)).hasSize(3);
  }

  @Test
  void theOneKilledWriterAmongHundredsIsNotFoldedAway() {
    List<TimelineView.Row> rows =
        IntStream.range(0, 256)
            .mapToObj(
                rank -> row(rank, rank == 200 ? WriterLane.Fate.KILLED : WriterLane.Fate.FINISHED))
            .toList();
    TimelineView timeline =
        new TimelineView(
            START,
            START.plusSeconds(60),
            new Excerpt<>(rows, 1000),
            List.of(),
            List.of(),
            null,
            new Excerpt<>(List.of(), 0),
            List.of());

    assertThat(new LaneChart(timeline).draw().toString())
        .containsSubsequence("rank 200<", "class='cross'", "232 more writers", "rank 255<")
        .contains("1,000 more writers");
  }

  @ParameterizedTest
  @CsvSource({"PT0S, 1 ms", "PT1.3S, 1.2 s", "PT50M, 50 min", "PT30H, 30 h", "P20D, 14 d"})
  void anAxisOfAnyLengthHasAFewRoundLabels(Duration length, String last) {
    List<Html> labels =
        new TimeAxis(START, START.plus(length))
            .ticks().stream()
                .map(tick -> tick.with("labelY", 0).render("charts/tick-label"))
                .toList();

    assertThat(labels).hasSizeBetween(2, 9).last().asString().contains(">" + last + "<");
  }

  private static TimelineView.Row row(int rank, WriterLane.Fate fate) {
    WriterLane lane =
        new WriterLane(
            new Writer(),
            "rank " + rank,
            START,
            START.plusSeconds(60),
            fate,
            "ended",
            0,
            List.of(),
            new Excerpt<>(List.of(), 0),
            null,
            null);
    return new TimelineView.Row(lane, null);
  }
}
