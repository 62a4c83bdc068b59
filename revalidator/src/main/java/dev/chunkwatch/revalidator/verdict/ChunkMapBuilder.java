package dev.chunkwatch.revalidator.verdict;

import dev.chunkwatch.avro.CellRun;
import dev.chunkwatch.avro.CellState;
import dev.chunkwatch.avro.ChunkMap;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Draws a map of each chunked array during a check, and gives a verdict the few that say most. */
public final class ChunkMapBuilder {
  /** Arrays that come after these limits get no map. They take about 15 MB. */
  private static final int MAX_CELLS_DRAWN = 1 << 20;

  private static final int MAX_ARRAYS_DRAWN = 10_000;

  /** These keep a verdict's maps under 30 KB. */
  private static final int MAX_MAPS = 12;

  private static final int MAX_RUNS = 6144;
  private static final int LONGEST_NAME = 250;

  private final Map<String, ChunkMapCells> arrays = new LinkedHashMap<>();
  private long found;
  private long cellsDrawn;

  /** Some bytes differ from what was written, and we cannot tell whose they are. */
  private boolean allDoubted;

  private record Drawn(ChunkMap map, CellState worst, long chunks) {}

  public synchronized void grid(String array, List<Long> counts) {
    double product = counts.stream().mapToDouble(count -> count).reduce(1, (a, b) -> a * b);
    if (!(product >= 1)) {
      return;
    }
    found++;
    if (product < 0x1p62 && cellsDrawn < MAX_CELLS_DRAWN && arrays.size() < MAX_ARRAYS_DRAWN) {
      ChunkMapCells cells = new ChunkMapCells(counts, counts.stream().reduce(1L, (a, b) -> a * b));
      cellsDrawn += cells.size();
      if (arrays.put(array, cells) != null) {
        // Two arrays under one name, as in a damaged file: their chunks cannot be told apart.
        cells.doubt();
      }
    }
  }

  public synchronized void listed(String array) {
    ChunkMapCells cells = arrays.get(array);
    if (cells != null) {
      cells.listed();
    }
  }

  public synchronized void read(Chunk chunk) {
    ChunkMapCells cells = arrays.get(chunk.array());
    if (cells != null) {
      cells.read(chunk.position());
    }
  }

  public synchronized void unread(Chunk chunk) {
    ChunkMapCells cells = arrays.get(chunk.array());
    if (cells != null) {
      cells.mark(chunk.position(), CellState.UNCHECKED);
    }
  }

  public synchronized void found(Finding finding) {
    boolean mismatch = finding.kind().equals(FindingKind.CONTENT_MISMATCH);
    ChunkMapCells cells = arrays.get(finding.array());
    List<Long> position = finding.chunk();
    if (finding.array() == null && mismatch) {
      allDoubted = true;
    } else if (cells != null && position != null) {
      cells.mark(position, stateFor(finding));
    } else if (cells != null && (mismatch || isAboutAllChunks(finding))) {
      cells.doubt();
    }
  }

  public synchronized void fill(Verdict verdict) {
    List<Drawn> drawn = new ArrayList<>();
    arrays.forEach(
        (array, cells) -> {
          if (allDoubted) {
            cells.doubt();
          }
          ChunkMap map = cells.toRecord(VerdictConverter.shorten(array, LONGEST_NAME));
          CellState worst =
              map.getRuns().stream()
                  .map(CellRun::getState)
                  .reduce(CellState.GOOD, ChunkMapCells::worse);
          drawn.add(new Drawn(map, worst, cells.chunks()));
        });
    drawn.sort(Comparator.comparing(Drawn::worst).thenComparingLong(Drawn::chunks).reversed());
    List<ChunkMap> maps = new ArrayList<>();
    int runs = 0;
    for (Drawn next : drawn) {
      runs += next.map().getRuns().size();
      if (maps.size() == MAX_MAPS || runs > MAX_RUNS) {
        break;
      }
      maps.add(next.map());
    }
    verdict.setMaps(maps);
    verdict.setMapsOmitted(found - maps.size());
  }

  /** Such as an unknown codec: its chunks are read, but nothing is learnt of them. */
  private static boolean isAboutAllChunks(Finding finding) {
    return finding.outcome() == Outcome.UNVERIFIED && finding.region() == null;
  }

  private static CellState stateFor(Finding finding) {
    if (finding.kind().equals(FindingKind.ABSENT_CHUNKS)) {
      return CellState.ABSENT;
    }
    return switch (finding.outcome()) {
      case INTACT -> CellState.GOOD;
      case UNVERIFIED, INCOMPLETE -> CellState.UNCHECKED;
      case DAMAGED -> CellState.DAMAGED;
    };
  }
}
