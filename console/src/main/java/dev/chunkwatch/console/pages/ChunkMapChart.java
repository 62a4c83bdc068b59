package dev.chunkwatch.console.pages;

import dev.chunkwatch.avro.CellRun;
import dev.chunkwatch.avro.ChunkMap;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One array's chunk map, drawn, with the chunks on which writers were in conflict. */
final class ChunkMapChart {
  private static final int MAX_CELLS = 4096;
  private static final int MAX_COLUMNS = 128;
  private static final int WIDTH = 1024;
  private static final int LARGEST_SIDE = 28;

  /** From the best to the worst. A conflict leaves a chunk that reads well and is wrong. */
  enum Cell {
    GOOD,
    ABSENT,
    UNCHECKED,
    CONFLICTING,
    DAMAGED
  }

  private final ChunkMap map;
  private final long chunks;
  private final List<Cell> cells = new ArrayList<>();
  private final int columns;
  private final int side;

  /** {@code conflicts} are keys in the store, of any array. */
  ChunkMapChart(ChunkMap map, Collection<String> conflicts) {
    this.map = map;
    chunks = map.getGrid().stream().reduce(1L, (a, b) -> a * b);
    for (CellRun run : map.getRuns()) {
      int count = Math.max(0, Math.min(run.getCells(), MAX_CELLS - cells.size()));
      cells.addAll(Collections.nCopies(count, Cell.valueOf(run.getState().name())));
    }
    for (String key : conflicts) {
      long cell = Math.floorDiv(indexOf(key), map.getChunksPerCell());
      if (cell >= 0 && cell < cells.size() && cells.get((int) cell) != Cell.DAMAGED) {
        cells.set((int) cell, Cell.CONFLICTING);
      }
    }
    columns = columns();
    side = Math.min(WIDTH / columns, cells.size() > 256 ? LARGEST_SIDE / 2 : LARGEST_SIDE);
  }

  List<Cell> cells() {
    return cells;
  }

  Html draw() {
    int width = columns * side;
    int height = (cells.size() + columns - 1) / columns * side;
    List<Html> stretches = new ArrayList<>();
    for (int start = 0, end = 1; start < cells.size(); end++) {
      if (end == cells.size() || end % columns == 0 || cells.get(end) != cells.get(start)) {
        stretches.add(stretch(start, end));
        start = end;
      }
    }
    Stream<String> lines =
        Stream.concat(
            IntStream.rangeClosed(0, columns).mapToObj(x -> "M" + x * side + " 0V" + height),
            IntStream.rangeClosed(0, height / side).mapToObj(y -> "M0 " + y * side + "H" + width));
    String name = map.getArray().isEmpty() ? "/" : map.getArray();
    return Html.of(
        """
        <figure class='map'><figcaption><code>{}</code> <span class='faint'>{}</span></figcaption>\
        <svg role='img' aria-label='The chunks of {}' width='{}' viewBox='0 0 {} {}'>{}\
        <path class='lines' d='{}'/>{}</svg><p class='legend'>{}</p></figure>
        """,
        name,
        caption(),
        name,
        width,
        width,
        height,
        stretches.stream(),
        lines,
        rings(),
        Stream.of(Cell.values()).filter(cells::contains).map(this::legend));
  }

  /** As the array lies, if a row of it fits, and otherwise wrapped. */
  private int columns() {
    List<Long> grid = map.getGrid().stream().filter(count -> count > 1).toList();
    long row = grid.size() < 2 ? 0 : grid.get(grid.size() - 1);
    if (map.getChunksPerCell() == 1 && row > 0 && row <= MAX_COLUMNS && chunks / row <= 16) {
      return (int) row;
    }
    return Math.max(1, Math.min(cells.size(), cells.size() > 512 ? MAX_COLUMNS : 64));
  }

  private String caption() {
    List<String> counts = map.getGrid().stream().map(Parts::number).toList();
    return Units.count(chunks, "chunk")
        + (counts.size() > 1 ? " (" + String.join(" × ", counts) + ")" : "")
        + (map.getChunksPerCell() == 1
            ? ""
            : "; a cell shows the worst of " + Parts.number(map.getChunksPerCell()));
  }

  private Html stretch(int start, int end) {
    long first = start * map.getChunksPerCell();
    long last = Math.min(chunks, end * map.getChunksPerCell()) - 1;
    String word = AlertJson.word(cells.get(start));
    return Html.of(
        "<rect class='{}' x='{}' y='{}' width='{}' height='{}'><title>{}: {}</title></rect>",
        word,
        start % columns * side,
        start / columns * side,
        (end - start) * side,
        side,
        first == last ? positionOf(first) : positionOf(first) + " to " + positionOf(last),
        word);
  }

  /** A few small cells among thousands are easy to overlook. */
  private Stream<Html> rings() {
    List<Integer> bad =
        IntStream.range(0, cells.size())
            .filter(cell -> cells.get(cell).compareTo(Cell.CONFLICTING) >= 0)
            .boxed()
            .toList();
    return bad.stream()
        .filter(cell -> side < LARGEST_SIDE / 2 && bad.size() <= 16)
        .map(
            cell ->
                Html.of(
                    "<circle class='ring' cx='{}' cy='{}' r='11'/>",
                    (cell % columns + 0.5) * side,
                    (Math.floorDiv(cell, columns) + 0.5) * side));
  }

  private Html legend(Cell state) {
    int count = Collections.frequency(cells, state);
    String word = AlertJson.word(state);
    return Html.of(
        "<span><i class='{}'></i>{} {}</span>",
        word,
        map.getChunksPerCell() == 1 ? Parts.number(count) : Units.count(count, "cell"),
        word);
  }

  /** In C order, for a key such as {@code a/0.1} or {@code a/c/0/1}; negative for another's. */
  private long indexOf(String key) {
    String folder = map.getArray().isEmpty() ? "" : map.getArray() + "/";
    if (!key.startsWith(folder)) {
      return -1;
    }
    String[] indices = key.substring(folder.length()).replaceFirst("^c[./]", "").split("[./]", -1);
    List<Long> grid = map.getGrid();
    if (indices.length != grid.size()) {
      return -1;
    }
    long index = 0;
    for (int axis = 0; axis < indices.length; axis++) {
      if (!indices[axis].matches("[0-9]{1,18}")
          || Long.parseLong(indices[axis]) >= grid.get(axis)) {
        return -1;
      }
      index = index * grid.get(axis) + Long.parseLong(indices[axis]);
    }
    return index;
  }

  private String positionOf(long index) {
    List<Long> position = new ArrayList<>();
    long rest = index;
    for (int axis = map.getGrid().size() - 1; axis >= 0; axis--) {
      position.add(0, rest % map.getGrid().get(axis));
      rest /= map.getGrid().get(axis);
    }
    return position.toString();
  }
}
