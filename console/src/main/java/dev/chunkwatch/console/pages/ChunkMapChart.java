package dev.chunkwatch.console.pages;

import dev.chunkwatch.avro.CellRun;
import dev.chunkwatch.avro.ChunkMap;
import dev.chunkwatch.schemas.Units;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Draws one array's chunk map, and marks the chunks on which writers were in conflict. */
final class ChunkMapChart {
  private static final int MAX_CELLS = 4096;
  private static final int MAX_COLUMNS = 128;
  private static final int MAX_RINGS = 16;
  private static final int WIDTH = 1024;
  private static final int MAX_SIDE = 28;

  /** From the best to the worst. A chunk in conflict reads without error, but holds wrong data. */
  enum Cell {
    GOOD,
    ABSENT,
    GAP,
    UNCHECKED,
    CONFLICTING,
    DAMAGED
  }

  private final ChunkMap map;
  private final long chunks;
  private final List<Cell> cells = new ArrayList<>();
  private final int columns;
  private final int side;

  /** {@code conflicts} are chunk keys in the store, and may be those of other arrays. */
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
    side = Math.min(WIDTH / columns, cells.size() > 256 ? MAX_SIDE / 2 : MAX_SIDE);
  }

  List<Cell> cells() {
    return cells;
  }

  Html draw() {
    int width = columns * side;
    int height = (cells.size() + columns - 1) / columns * side;
    List<View> runs = new ArrayList<>();
    for (int start = 0, end = 1; start < cells.size(); end++) {
      if (end == cells.size() || end % columns == 0 || cells.get(end) != cells.get(start)) {
        runs.add(run(start, end));
        start = end;
      }
    }
    Stream<String> gridLines =
        Stream.concat(
            IntStream.rangeClosed(0, columns).mapToObj(x -> "M" + x * side + " 0V" + height),
            IntStream.rangeClosed(0, height / side).mapToObj(y -> "M0 " + y * side + "H" + width));
    return new View()
        .with("array", map.getArray().isEmpty() ? "/" : map.getArray())
        .with("caption", caption())
        .with("width", width)
        .with("height", height)
        .with("side", side)
        .with("runs", runs)
        .with("gridLines", gridLines)
        .with("rings", rings())
        .with("legend", Stream.of(Cell.values()).filter(cells::contains).map(this::legend))
        .render("charts/chunk-map");
  }

  /** A row of the chart is a row of the array's chunk grid if that fits. Otherwise cells wrap. */
  private int columns() {
    List<Long> grid = map.getGrid().stream().filter(count -> count > 1).toList();
    long row = grid.size() < 2 ? 0 : grid.get(grid.size() - 1);
    if (map.getChunksPerCell() == 1 && row > 0 && row <= MAX_COLUMNS && chunks / row <= 16) {
      return (int) row;
    }
    return Math.max(1, Math.min(cells.size(), cells.size() > 512 ? MAX_COLUMNS : 64));
  }

  private String caption() {
    List<String> counts = map.getGrid().stream().map(Display::number).toList();
    return Units.count(chunks, "chunk")
        + (counts.size() > 1 ? " (" + String.join(" × ", counts) + ")" : "")
        + (map.getChunksPerCell() == 1
            ? ""
            : "; a cell shows the worst of " + Display.number(map.getChunksPerCell()));
  }

  /** One rectangle for neighbouring cells of a row that are in the same state. */
  private View run(int start, int end) {
    long first = start * map.getChunksPerCell();
    long last = Math.min(chunks, end * map.getChunksPerCell()) - 1;
    return new View()
        .with("state", cells.get(start))
        .with("x", start % columns * side)
        .with("y", start / columns * side)
        .with("width", (end - start) * side)
        .with("chunks", positionOf(first) + (first == last ? "" : " to " + positionOf(last)));
  }

  /** Circles the bad cells if they are few and small, and so easy to overlook. */
  private Stream<View> rings() {
    List<Integer> bad =
        IntStream.range(0, cells.size())
            .filter(cell -> cells.get(cell).compareTo(Cell.CONFLICTING) >= 0)
            .boxed()
            .toList();
    return bad.stream()
        .filter(cell -> side < MAX_SIDE / 2 && bad.size() <= MAX_RINGS)
        .map(
            cell ->
                new View()
                    .with("x", (cell % columns + 0.5) * side)
                    .with("y", (Math.floorDiv(cell, columns) + 0.5) * side));
  }

  private View legend(Cell state) {
    int count = Collections.frequency(cells, state);
    return new View()
        .with("state", state)
        .with(
            "count",
            map.getChunksPerCell() == 1 ? Display.number(count) : Units.count(count, "cell"));
  }

  /**
   * The C-order index of a chunk key such as {@code a/0.1} or {@code a/c/0/1}. Negative if the key
   * is no chunk of this array.
   */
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
